"""The defaults mirror images only where that keeps their class."""

import numpy as np
from sklearn.datasets import load_digits

from skdnn import CNNClassifier


def flips(images, labels):
    return (
        CNNClassifier(max_iter=1, random_state=0)
        .fit(images, labels)
        .resolved_params_["random_flip"]
    )


def digits_and_some_mirrored():
    digits = load_digits()
    is_chosen = np.isin(digits.target, (2, 4, 7))
    images, labels = digits.images[is_chosen], digits.target[is_chosen]
    is_mirrored = np.random.default_rng(0).random(len(labels)) < 0.5
    return np.where(is_mirrored[:, None, None], images[:, :, ::-1], images), labels, is_mirrored


def test_digits_are_not_flipped():
    digits = load_digits()
    assert not flips(digits.images[:500], digits.target[:500])


def test_classes_that_face_either_way_are_flipped():
    images, labels, _ = digits_and_some_mirrored()
    assert flips(images, labels)


def test_classes_that_are_mirror_images_are_told_apart():
    images, _, is_mirrored = digits_and_some_mirrored()
    model = CNNClassifier(max_iter=10, random_state=0).fit(images[:400], is_mirrored[:400])
    assert not model.resolved_params_["random_flip"]
    assert model.score(images[400:], is_mirrored[400:]) > 0.95
