# Checks against other libraries. Each has a virtual environment of its own, because their pins
# clash. Included by the Makefile in the root, which makes those in VENVS.

VENVS += .venv-torchrl .venv-tianshou .venv-rllib .venv-oldest

.PHONY: examples test-oldest

examples: .venv-torchrl/installed .venv-tianshou/installed .venv-rllib/installed
	.venv-torchrl/bin/python examples/torchrl_ppo.py
	.venv-torchrl/bin/python tests/examples/aec_in_torchrl.py
	.venv-tianshou/bin/python examples/tianshou_dqn.py
	.venv-tianshou/bin/python tests/examples/aec_in_tianshou.py
	.venv-rllib/bin/python examples/rllib_ppo.py

# Each direct dependency is used by at least one of these.
OLDEST_TESTS ?= tests/engine/test_aec.py tests/engine/test_batch.py tests/engine/test_errors.py \
	tests/gym tests/render tests/records tests/evaluation tests/examples \
	tests/policies/test_checkpoint.py tests/training/test_configs.py tests/training/test_run_folder.py

# Two versions of Numba would keep replacing each other's files in one cache.
test-oldest: .venv-oldest/installed
	NUMBA_CACHE_DIR="$(CURDIR)/.venv-oldest/numba" .venv-oldest/bin/python -m pytest -q $(OLDEST_TESTS)

.venv-%/installed: examples/requirements/%.txt pyproject.toml .venv-%/pyvenv.cfg
	.venv-$*/bin/python -m pip install -q -r $< -e .
	$(if $(filter oldest,$*),.venv-$*/bin/python $(INSTALL_HEARTS))
	touch $@
