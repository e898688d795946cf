import pytest

from trajsig_ros.recognition.model import GestureModel
from trajsig_ros.recognition.recognizer import Recognizer, RecognizerSettings, replay
from trajsig_ros.recognition.teaching.repertoire import Repertoire
from trajsig_ros.recognition.training import train
from trajsig_ros.simulation.person import Person
from trajsig_ros.trajectory.recording import Recording, cut_gestures

SESSION = Person(9).perform("258")


@pytest.fixture
def model(digits_model):
    return GestureModel.load(digits_model)


def events_of(repertoire, samples):
    return [event for sample in samples for event in repertoire.step(sample)]


def test_a_swap_in_the_middle_of_a_gesture_loses_nothing(model):
    five, stream = SESSION.segments[1], SESSION.trajectory
    middle = (five.start + five.end) / 2
    repertoire = Repertoire(RecognizerSettings())
    repertoire.use(None, Recognizer(model))
    events = events_of(repertoire, stream.take(stream.times < middle).samples())
    repertoire.use(None, Recognizer(model))
    events += events_of(repertoire, stream.take(stream.times >= middle).samples())
    alone = replay(Recognizer(model), stream.samples())
    assert [event.label for event in events] == [event.label for event in alone] == list("258")


def test_two_models_give_one_event_a_motion_and_a_withdrawn_label_none(model):
    repertoire = Repertoire(RecognizerSettings())
    names = {"2": "2", "5": "five", "8": "eight"}
    renamed = [
        Recording.of_gesture(one.name, one.trajectory, names[one.segments[0].label])
        for one in cut_gestures(model.examples)
    ]
    repertoire.use(Recognizer(model), Recognizer(train(renamed)))
    assert repertoire.labels == ["2", "5", "8", "eight", "five"]
    repertoire.withdraw("eight")
    events = events_of(repertoire, SESSION.trajectory.samples())
    assert [event.label for event in events] == ["2", "five", "8"]
