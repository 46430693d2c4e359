"""Classify the photos in a folder that has a subfolder for each class, by pretrained features.

It also draws some photos' nearest neighbours, and learns from a frame in which the photo is one
column. It needs pandas, and the extras plot and pretrained. The first run downloads 88 MB.
"""

import argparse
from collections import Counter
from pathlib import Path

import pandas as pd
from matplotlib import pyplot as plt
from sklearn.compose import make_column_transformer
from sklearn.model_selection import train_test_split
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import make_pipeline

from skdnn import DNNClassifier
from skdnn.images import ImageFeatures, ImageLoader, list_images

FEWEST_PHOTOS, N_SHOWN, N_NEIGHBOURS = 4, 4, 4

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path, help="such as pets, for pets/cat/1.jpg and pets/dog/2.png")
parser.add_argument("--model", default="facebook/dinov2-small", help="a name or a folder")
parser.add_argument("--size", type=int, default=224, help="the side of each picture, in pixels")
parser.add_argument("--quick", action="store_true", help="half that side")
parser.add_argument("--save", type=Path, metavar="FILE", help="save the picture")
options = parser.parse_args()
size = options.size // 2 if options.quick else options.size

try:
    paths, labels = list_images(options.folder)
except (OSError, ValueError) as error:
    raise SystemExit(str(error)) from None
counts = Counter(labels.tolist())
if len(counts) < 2 or min(counts.values()) < FEWEST_PHOTOS:
    raise SystemExit(
        f"{options.folder} needs two or more subfolders, each of {FEWEST_PHOTOS} or more images; "
        f"found {dict(counts)}."
    )
train, test, y_train, y_test = train_test_split(paths, labels, stratify=labels, random_state=0)

# The features take nearly all the time, so they are computed once and used twice.
features = ImageFeatures(options.model, size)
X_train, X_test = features.fit_transform(train), features.transform(test)
classifier = DNNClassifier(random_state=0).fit(X_train, y_train)
accuracy = classifier.score(X_test, y_test)
print(f"Accuracy on {len(test)} photos of {len(counts)} classes: {accuracy:.3f}")
model = make_pipeline(features, classifier)  # this is the object to save
print(f"{test[0]} is taken for: {model.predict(test[:1])[0]}")


def as_frame(photos: list[str]) -> pd.DataFrame:
    """Two facts about each file stand in for columns of your own, such as a price or a brand."""
    sizes, kinds = [Path(x).stat().st_size for x in photos], [Path(x).suffix for x in photos]
    return pd.DataFrame({"photo": photos, "bytes": sizes, "kind": kinds})


columns = make_column_transformer((features, "photo"), remainder="passthrough")
mixed = make_pipeline(columns.set_output(transform="pandas"), DNNClassifier(random_state=0))
mixed.fit(as_frame(train), y_train)
print(f"Accuracy beside other columns: {mixed.score(as_frame(test), y_test):.3f}")

# Neighbours need no labels. They find duplicates, and photos in the wrong folder.
index = NearestNeighbors(n_neighbors=N_NEIGHBOURS, metric="cosine").fit(X_train)
nearest = index.kneighbors(X_test[:N_SHOWN], return_distance=False)
figure, axes = plt.subplots(len(nearest), 1 + N_NEIGHBOURS, figsize=(10, 9), layout="constrained")
figure.suptitle("A test photo, and then its nearest training photos")
for number, (row, others) in enumerate(zip(axes, nearest, strict=True)):
    photos = ImageLoader(160, resize="pad").fit_transform([test[number], *train[others]])
    for ax, photo, label in zip(row, photos, [y_test[number], *y_train[others]], strict=True):
        ax.imshow(photo)
        ax.set(xticks=[], yticks=[])
        ax.set_title(label, parse_math=False)
if options.save:
    figure.savefig(options.save, dpi=80)
else:
    plt.show()
