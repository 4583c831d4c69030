from sitecensus.pipeline.evaluation.tuned_parameters import Choice, Tuning, hashed
from sitecensus.pipeline.stages.tuning import save_tuning, tunings_behind
from sitecensus.pipeline.training_options import TrainingOptions


def saved(name, starter_deviation):
    untuned = {"starter_deviation": 0.15, "use_starter": True}
    winner = Choice(untuned | {"starter_deviation": starter_deviation}, hashed([f"{name}.test"]))
    tuning = Tuning({None: winner, 0: Choice(untuned, frozenset())}, untuned)
    save_tuning(name, "best", tuning)
    return tuning


def test_a_tuning_that_agrees_by_chance_is_not_behind_the_winner_of_another(home):
    tunings = [saved("first", 0.3), saved("second", 0.6)]
    for tuning in tunings:
        assert tunings_behind(TrainingOptions(set=tuning.winner.parameters), "best") == [tuning]
    # Either may have suggested a value that is set without the rest.
    assert len(tunings_behind(TrainingOptions(set={"use_starter": True}), "best")) == 2
