"""Every method with every descriptor, as `trajsig train` makes it, on air digits of new people."""

import time

import numpy as np
from timing import data_folder

from trajsig_ros.descriptors.catalog import DESCRIPTORS
from trajsig_ros.io.archive import read_archive
from trajsig_ros.recognition.model import METHODS
from trajsig_ros.recognition.training import TrainingSettings, train

if __name__ == "__main__":
    path = data_folder() / "motion" / "air_digits.npz"
    examples, tests = read_archive(path, "train"), read_archive(path, "test")
    for descriptor in DESCRIPTORS:
        for method in METHODS:
            model = train(examples, TrainingSettings(method=method, descriptor=descriptor))
            model.classify(tests[0].trajectory)
            start = time.process_time()
            right = [model.classify(one.trajectory).label == one.segments[0].label for one in tests]
            each = 1e3 * (time.process_time() - start) / len(tests)
            print(
                f"{descriptor:10}{method:12}{100 * np.mean(right):6.1f}%{each:7.2f} ms", flush=True
            )
