import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from numerant.tasks import NumberTask
from numerant_training.evaluation.metrics import Outcomes, compare, confusion, evaluate, pick_threshold


def test_the_figures_agree_with_scikit_learn_and_scipy():
    rng = np.random.default_rng(0)
    truth = rng.integers(10, size=900)
    answers = np.where(rng.random(900) < 0.8, truth, rng.integers(9, size=900))

    result = evaluate(Outcomes(truth.astype(str), answers.astype(str), rng.random(900)), "made up")

    assert result.confusion_matrix == metrics.confusion_matrix(truth, answers).tolist()
    ours = [[each.precision, each.recall, each.f1, each.support] for each in result.per_class]
    np.testing.assert_allclose(np.transpose(ours), metrics.precision_recall_fscore_support(truth, answers))
    interval = stats.binomtest(int((truth == answers).sum()), 900).proportion_ci(method="wilson")
    assert result.accuracy_interval == pytest.approx(tuple(interval))
    worst = result.most_confused[0]
    assert worst.count == ((truth == worst.truth) & (answers == worst.predicted)).sum()
    assert worst.count == (np.array(result.confusion_matrix) * (1 - np.eye(10))).max()


@pytest.mark.parametrize(("wins", "losses"), [(9, 1), (4, 6), (5, 5), (1100, 1000)])
def test_a_comparison_is_mcnemars_exact_test(wins, losses):
    first = np.array([True] * wins + [False] * losses + [True, False])
    second = np.array([False] * wins + [True] * losses + [True, False])

    result = compare(first, second, np.arange(len(first)).astype(str))

    assert result.p_value == pytest.approx(stats.binomtest(wins, wins + losses).pvalue)
    assert (len(result.only_first_right), len(result.only_second_right)) == (wins, losses)


def test_the_threshold_is_the_lowest_that_keeps_errors_rare():
    outcomes = Outcomes(np.array(list("1111")), np.array(list("1171")), np.array([0.99, 0.95, 0.91, 0.6]))

    assert pick_threshold(outcomes, 0.01) == 0.93


def test_a_dropped_digit_does_not_shift_the_rest_of_a_number():
    matrix = confusion(Outcomes(np.array(["12345"]), np.array(["1348"]), np.ones(1)))

    assert np.argwhere(matrix).tolist() == [[1, 1], [3, 3], [4, 4], [5, 8]]


def test_numbers_are_scored_by_value_exactly_and_symbol_by_symbol():
    pairs = [("12,5", "12,5"), ("28", "28,0"), ("3.5", "35"), ("007", "07"), ("", "1"), ("28", "29,0")]
    truths, answers = np.array(pairs).T

    result = evaluate(Outcomes.judged(NumberTask("line-2"), truths, answers, np.ones(6)), "made up")

    assert (result.accuracy, result.exact_match) == (2 / 6, 1 / 6)
    table = result.symbol_confusion
    mistakes = {(each.truth, each.predicted): each.count for each in table.most_confused}
    assert mistakes == {(".", ""): 1, ("0", ""): 1, ("", "1"): 1, ("8", "9"): 1}
    assert table.error_rate == 4 / 18
    assert (table.matrix[table.symbols.index(".")][-1], table.matrix[-1][1]) == (1, 1)


def test_the_mistakes_that_are_kept_show_every_kind_before_they_repeat_one():
    truths, answers = np.array([*"1111117", "5", "40"]), np.array([*"7777771", "5", "96"])
    outcomes = Outcomes(truths, answers, np.ones(9))

    assert outcomes.telling_mistakes(1) == [8]
    assert outcomes.telling_mistakes(4) == [0, 1, 6, 8]
    assert outcomes.telling_mistakes(100) == [0, 1, 2, 3, 4, 5, 6, 8]
