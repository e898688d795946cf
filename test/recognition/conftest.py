import pytest

from trajsig_ros.recognition.training import train
from trajsig_ros.simulation.person import DIGITS, Person
from trajsig_ros.trajectory.recording import Recording


@pytest.fixture(scope="session")
def drawn():
    """Makes cut examples of digits, by several simulated people."""

    def examples(digits, people):
        return [
            Recording.of_gesture(f"{digit}/{person.name}", person.draw(digit), digit, person.name)
            for person in map(Person, people)
            for digit in digits
        ]

    return examples


@pytest.fixture(scope="session")
def model(drawn):
    """All ten digits, from isolated examples alone."""
    return train(drawn(DIGITS, range(6)))
