# Checks against other libraries. Each has a virtual environment of its own, because their pins
# clash. Included by the Makefile in the root, which defines PYTHON.

.PHONY: examples test-oldest

examples: .venv-torchrl/installed .venv-tianshou/installed .venv-rllib/installed
	.venv-torchrl/bin/python examples/torchrl_ppo.py
	.venv-torchrl/bin/python tests/examples/aec_in_torchrl.py
	.venv-tianshou/bin/python examples/tianshou_dqn.py
	.venv-tianshou/bin/python tests/examples/aec_in_tianshou.py
	.venv-rllib/bin/python examples/rllib_ppo.py

test-oldest: .venv-oldest/installed
	.venv-oldest/bin/python -m pytest -q tests/engine tests/gym

.venv-%/installed: examples/requirements/%.txt pyproject.toml
	$(PYTHON) -m venv .venv-$*
	.venv-$*/bin/python -m pip install -q -r $< -e .
	touch $@
