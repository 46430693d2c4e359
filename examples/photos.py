"""Fine-tune a ResNet on a folder with a subfolder of photos for each class, and see where it looks.

This needs the extras images, plot and pretrained. The first run downloads the ResNet.
"""

import argparse
from collections import Counter
from pathlib import Path

from matplotlib import pyplot as plt
from PIL import Image
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

from skdnn import CNNClassifier
from skdnn.images import ImageLoader
from skdnn.inspection import ClassActivationDisplay

FEWEST_PHOTOS, N_SHOWN = 4, 4

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path, help="such as pets, for pets/cat/1.jpg and pets/dog/2.png")
parser.add_argument("--pretrained", default="timm/resnet18.a1_in1k", help="a name or a folder")
parser.add_argument("--size", type=int, default=224, help="the side of each picture, in pixels")
parser.add_argument("--quick", action="store_true", help="one epoch")
parser.add_argument("--save", type=Path, metavar="FILE", help="save the picture")
options = parser.parse_args()

suffixes = Image.registered_extensions()
paths = sorted(x for x in options.folder.glob("*/[!.]*") if x.suffix.lower() in suffixes)
labels = [path.parent.name for path in paths]
counts = Counter(labels)
if len(counts) < 2 or min(counts.values()) < FEWEST_PHOTOS:
    raise SystemExit(
        f"{options.folder} needs two or more subfolders, each of {FEWEST_PHOTOS} or more images; "
        f"found {dict(counts)}."
    )
train, test, y_train, y_test = train_test_split(paths, labels, stratify=labels, random_state=0)

network = CNNClassifier(
    pretrained=options.pretrained,
    image_size=None,  # the loader has resized them
    max_iter=1 if options.quick else "auto",
    random_state=0,
    verbose=1,
)
model = make_pipeline(ImageLoader(options.size), network).fit(train, y_train)
print(f"Accuracy on {len(test)} photos of {len(counts)} classes: {model.score(test, y_test):.3f}")

shown = test[:N_SHOWN]
figure, axes = plt.subplots(2, len(shown), figsize=(2.6 * len(shown), 5.6), layout="constrained")
for path, photo, (upper, lower) in zip(shown, model[0].transform(shown), axes.T, strict=True):
    upper.imshow(photo)
    upper.set(title=f"{path.parent.name}/{path.name}", xticks=[], yticks=[])
    ClassActivationDisplay.from_estimator(model, [path], ax=lower, colorbar=False)
if options.save:
    figure.savefig(options.save, dpi=80)
else:
    plt.show()
