from helpers import copy_version, registry_at
from numerant.registry.traffic import Canary, Shadow, Split
from numerant_service.serving.live import LiveModels


def test_a_version_that_has_left_a_trial_is_not_kept_loaded(home):
    registry = registry_at(home)
    canary, shadow = (copy_version(registry, "digits8", "digits8") for _ in range(2))
    models, split = LiveModels(registry, ("digits8",)), Split(shadow=Shadow(version=shadow))
    registry.split_traffic("digits8", split.model_copy(update={"canary": Canary(version=canary, share=0.5)}))
    models.refresh()
    staying = models.at_hand("digits8", shadow)
    assert staying and models.at_hand("digits8", canary)

    registry.split_traffic("digits8", split)
    models.refresh()

    assert models.at_hand("digits8", canary) is None
    assert models.at_hand("digits8", shadow) is staying
