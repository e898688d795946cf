import numpy as np

from trajsig_ros.simulation.person import DIGITS, Person


def test_a_seed_is_one_person_whose_attempts_differ():
    first, again = Person(3), Person(3)
    attempt = first.draw("8").positions
    np.testing.assert_array_equal(attempt, again.draw("8").positions)
    assert not np.allclose(attempt[:10], first.draw("8").positions[:10], atol=0.003)


def test_the_hand_moves_like_a_hand_and_rests_around_each_labelled_digit():
    recording = Person(1).perform(DIGITS, start=50.0)
    trajectory = recording.trajectory
    assert tuple(segment.label for segment in recording.segments) == DIGITS
    assert np.linalg.norm(np.diff(trajectory.positions, axis=0), axis=2).max() * 30 < 2.5
    for start, end, *_ in (vars(segment).values() for segment in recording.segments):
        assert 0.2 < np.ptp(trajectory.between(start, end).positions[..., 2]) < 0.5
        for rest in (trajectory.between(start - 0.6, start), trajectory.between(end, end + 0.8)):
            assert np.ptp(rest.positions, axis=0).max() < 0.015
