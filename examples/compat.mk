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
OLDEST_TESTS ?= tests/training/test_run_folder.py tests/training/test_configs.py \
	tests/evaluation/test_eval_command.py tests/evaluation/test_board.py \
	tests/engine/test_aec.py tests/engine/test_batch.py tests/gym/test_single.py \
	tests/gym/test_vector.py tests/policies/test_checkpoint.py tests/render tests/examples \
	tests/web/test_safety.py \
	tests/games/test_check_game.py::test_an_index_out_of_range_in_a_script_is_found_on_its_line \
	tests/openspiel/test_openspiel.py::test_chance_draws_the_dealer_and_then_each_card_of_the_pack

# Two versions of Numba would keep replacing each other's files in one cache.
test-oldest: .venv-oldest/installed
	NUMBA_CACHE_DIR="$(CURDIR)/.venv-oldest/numba" .venv-oldest/bin/python -m pytest -q $(OLDEST_TESTS)

.venv-%/installed: examples/requirements/%.txt pyproject.toml .venv-%/pyvenv.cfg
	.venv-$*/bin/python -m pip install -q -r $< -e .
	$(if $(filter oldest,$*),.venv-$*/bin/python $(INSTALL_EUCHRE))
	touch $@
