"""A frame with text, gaps and dates goes straight in, and a prediction interval comes out."""

from collections import defaultdict

import numpy as np
import pandas as pd
from common import Options, compare, judge, panels
from sklearn.model_selection import train_test_split

from skdnn import DNNRegressor


def deliveries(n: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Invented parcels, and the hours that each took. The post is slow and erratic."""
    rng = np.random.default_rng(seed)
    town, km = rng.integers(40, size=n), rng.lognormal(4, 0.8, n)
    carrier = rng.choice(["courier", "post", "van"], n)
    sent = pd.Timestamp("2025-01-01") + pd.to_timedelta(rng.integers(365 * 24, size=n), "h")
    usual = 10 + 2 * np.sqrt(km) + rng.uniform(0, 15, 40)[town] + 20 * (sent.day_of_week > 4)
    delay = rng.gamma(3, np.where(carrier == "post", 6, 1.5))
    frame = pd.DataFrame(
        {
            "parcel": [f"P-{number:05}" for number in range(n)],
            "town": [f"town {number}" for number in town],
            "carrier": pd.Series(carrier).mask(rng.random(n) < 0.05),
            "km": pd.Series(km.round(1)).mask(rng.random(n) < 0.1),
            "sent": pd.Series(sent).mask(rng.random(n) < 0.02),
            "fragile": rng.random(n) < 0.2,
        }
    )
    return frame, np.asarray(usual + delay)


options = Options.parse(__doc__)
covered, widths, importances = defaultdict(list), defaultdict(list), []
for seed in options.seeds:
    X, X_test, y, y_test = train_test_split(*deliveries(3000, seed), train_size=1000, shuffle=False)
    network = DNNRegressor(loss="quantile", quantile=[0.1, 0.5, 0.9], random_state=seed)
    network.set_params(max_iter=2 if options.quick else "auto").fit(X, y)
    low, median, high = network.predict(X_test).T

    is_inside, by_post = (low <= y_test) & (y_test <= high), X_test["carrier"].isin(["post"])
    for name, rows in {"all": slice(None), "post": by_post, "the rest": ~by_post}.items():
        covered[name].append(100 * is_inside[rows].mean())
        widths[name].append((high - low)[rows].mean())
    widths["no model"].append(np.ptp(np.quantile(y, [0.1, 0.9])))
    importances.append(network.feature_importances_)

print(X_test.assign(low=low.round(), high=high.round(), hours=y_test.round()).head(8).to_string())
figure, axes = panels(4)
shown = np.argsort(median[:50])
axes[0].vlines(range(50), low[shown], high[shown], alpha=0.6, label="80% interval")
axes[0].plot(y_test[shown], ".", color="0.2", label="truth")
axes[0].set(xlabel="Test parcels, by predicted median", ylabel="Hours")
axes[0].legend(fontsize="small", loc="upper left")
compare(axes[1], "Parcels inside the interval (%)", covered)
axes[1].axhline(80, color="0.2", linestyle=":")
compare(axes[2], "Width of the interval (hours)", widths)
compare(axes[3], "Importance", dict(zip(X, np.transpose(importances), strict=True)))
axes[3].tick_params("x", labelsize="small")

judge("It covers over 75%", lower=[75], higher=covered["all"])
judge("It covers under 85%", lower=covered["all"], higher=[85])
judge("It is narrower than with no model", lower=widths["all"], higher=widths["no model"])
judge("It is wider for the post", lower=widths["the rest"], higher=widths["post"])
options.show(figure)
