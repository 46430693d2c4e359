"""Claim frequency from a CSV file: groups, an exposure, a constraint, reasons and ONNX.

The policies are simulated. The script needs pandas, matplotlib, onnx and onnxruntime.
"""

import pickle
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib.pyplot as plt
import numpy as np
import onnxruntime
import pandas as pd
from common import Options
from sklearn.metrics import d2_tweedie_score
from sklearn.model_selection import GroupShuffleSplit

import skdnn
from skdnn.inspection import ContributionDisplay, contributions


def simulate(path: Path, n_customers: int) -> None:
    """Three yearly motor policies for each customer, who also has a risk that no column shows."""
    rng = np.random.default_rng(0)
    customer, year = np.divmod(np.arange(3 * n_customers), 3)
    age = rng.integers(18, 80, n_customers)[customer] + year
    area = rng.choice(["city", "suburb", "country"], n_customers)[customer]
    km = rng.lognormal(9.3, 0.5, len(customer)).round(-2)
    points = rng.poisson(1.5, len(customer))
    days = rng.integers(365, size=n_customers)[customer] + 365 * year
    exposure = rng.uniform(0.1, 2, len(customer)).clip(max=1).round(2)
    rate = 0.12 * (1 + 3 * np.exp((18 - age) / 8)) * np.sqrt(km / 1e4) * 1.3**points
    rate *= np.where(area == "city", 1.8, 1) * rng.gamma(5, 1 / 5, n_customers)[customer]
    columns = {
        "customer": customer,
        "start": pd.Timestamp("2021-01-01") + pd.to_timedelta(days, "D"),
        "age": age,
        "area": area,
        "km_a_year": np.where(rng.random(len(km)) < 0.1, np.nan, km),
        "penalty_points": points,
        "years_insured": exposure,
        "claims": rng.poisson(rate * exposure),
    }
    pd.DataFrame(columns).to_csv(path, index=False)


options = Options.parse(__doc__)
with TemporaryDirectory() as folder:
    simulate(Path(folder, "policies.csv"), n_customers=4000)
    policies = pd.read_csv(Path(folder, "policies.csv"))
print(f"Simulated policies:\n{policies.head(4).to_string(index=False)}\n")

# The rate, weighted by the exposure, has the same Poisson likelihood as the count with an offset.
X = policies.drop(columns=["customer", "years_insured", "claims"])
exposure, customer = policies["years_insured"], policies["customer"]
rate = policies["claims"] / exposure

# A customer's policies stay together: in this split, and through `groups` in those inside `fit`.
train, test = next(GroupShuffleSplit(test_size=0.25, random_state=0).split(X, groups=customer))
X_train, X_test = X.iloc[train], X.iloc[test]
network = skdnn.DNNRegressor(
    loss="poisson", monotonic_cst={"penalty_points": 1, "km_a_year": 1}, random_state=0
)
if options.quick:
    network.set_params(n_networks=2, max_iter=10)
network.fit(X_train, rate[train], sample_weight=exposure[train], groups=customer[train])

predicted = network.predict(X_test)
explained = d2_tweedie_score(rate[test], predicted, sample_weight=exposure[test], power=1)
print(f"Poisson deviance explained for new customers: {explained:.3f}")
expected, made = predicted @ exposure[test], policies["claims"][test].sum()
print(f"Claims: {expected:.0f} predicted, {made} made")

with_a_point_more = network.predict(X_test.assign(penalty_points=X_test["penalty_points"] + 1))
print(f"Policies whose rate falls with another point: {np.sum(with_a_point_more < predicted)}")

riskiest = X_test.iloc[[predicted.argmax()]]
reasons = contributions(network, riskiest, background=X_train, random_state=0)
print(f"\nClaims a year: {reasons.base_value:.3f} on average, {predicted.max():.3f} at the most")
for name, value in zip(reasons.feature_names, reasons.values[0], strict=True):
    print(f"  {value:+.3f}  {name} = {riskiest[name].item()}")

figure, axes = plt.subplots(1, 2, figsize=(12, 3.4), layout="constrained")
ContributionDisplay(reasons).plot(axes[0])
some, background = X_test.sample(150, random_state=0), X_train.sample(100, random_state=0)
ContributionDisplay.from_estimator(network, some, background, ax=axes[1])

session = onnxruntime.InferenceSession(skdnn.to_onnx(network).SerializeToString())
(served,) = session.run(None, skdnn.onnx_inputs(network, X_test))
print(f"\nLargest difference between ONNX and predict: {abs(served[:, 0] - predicted).max():.7f}")
whole, compact = (len(pickle.dumps(x)) / 1e6 for x in (network, skdnn.compact(network)))
print(f"A pickle takes {whole:.2f} MB, or {compact:.2f} MB without the solver's state")
options.show(figure)
