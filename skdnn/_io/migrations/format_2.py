"""Brings a state of format 2 up to format 3."""

from collections.abc import Mapping
from typing import Any

# The parameters that format 3 added, each with the value that a model of format 2 was fitted with.
ADDED = {
    "cv": None,
    "text_features": None,
    "first_stride": 1,
    "pool_first": False,
    "unpooled_stages": (),
    "multiscale": False,
    "monotonic_cst": None,
}
_MOVED = ("encoder", "layout", "narrowing", "automatic_layers")


def migrate(state: Mapping[str, Any]) -> dict[str, Any]:
    if state.get("pretrained") is not None or state.get("_fitted", {}).get("is_pretrained"):
        state = _with_new_head(state)
    if "_fitted" not in state:
        return dict(state)
    old = state["_fitted"]
    params = old["params"] | (_stack_params(old["graph"]) if old["automatic_layers"] else {})
    fitted = {name: x for name, x in old.items() if name not in _MOVED} | {"bounds": None}
    fitted |= {"params": params, "unused": (), "forgone": _forgone(old)}
    fitted["reader"] = _reader(old) | {"directions": None}
    fitted["graph"] = _graph(old["graph"])
    return {**state, "_fitted": fitted}


def _with_new_head(state: Mapping[str, Any]) -> dict[str, Any]:
    """These parameters could only repeat the body's values. They now describe what is put on it."""
    new = {**state, **{name: "auto" for name in ("head", "hidden_layer_sizes") if name in state}}
    if old := state.get("_fitted"):
        is_flat = any(node["kind"] == "flatten" for node in old["graph"]["nodes"])
        head = {"head": "fc" if is_flat else "gap"} if "head" in state else {}
        new["_fitted"] = old | {"params": old["params"] | head | {"hidden_layer_sizes": ()}}
    return new


def _graph(old: Mapping[str, Any]) -> dict[str, Any]:
    nodes = [x | {"smooths": False} if x["kind"] == "augmentation" else x for x in old["nodes"]]
    n_edges = sum(len(edges) for node in nodes for edges in node.get("edges", ()))
    return {**old, "nodes": nodes, "n_edges": n_edges}


def _reader(old: Mapping[str, Any]) -> dict[str, Any]:
    layout = old["layout"]
    if len(layout["stored_shape"]) > 1:
        unknown = {"usual_length": None, "channel_names": (), "pixels": None}
        return {"kind": "maps", "given": layout["given_shape"], **layout, **unknown}
    if old["narrowing"]:
        return {"kind": "sparse", **old["narrowing"]}
    return {
        "kind": "table",
        "width": layout["given_shape"][0],
        "encoder": old["encoder"],
        "extremes": None,
    }


def _forgone(old: Mapping[str, Any]) -> tuple[str, ...]:
    """Format 2 had other rules for a network that the user described, which did neither unasked.

    Its own rules started the output layer small, and did not calibrate under a penalty.
    """
    params = old["params"]
    if params["output_init_scale"] == 1 or old["is_pretrained"]:
        return "early_stopping", "calibrate"
    return ("calibrate",) if params["penalty"] and params["alpha"] else ()


def _stack_params(graph: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters that describe a default CNN, whose layers the rules used to write."""
    stage, unpooled, is_pooled, strides = 0, [], False, []
    for node in graph["nodes"]:
        is_pooled |= node["kind"] == "pooling"
        strides += [node["strides"][1]] if node["kind"] == "convolution" else []
        if node["kind"] == "flatten":
            break
        if node["kind"] in ("activation", "maxout"):
            unpooled += [stage] if stage and not is_pooled else []
            stage, is_pooled = stage + 1, False
    return {
        "first_stride": strides[0],
        "pool_first": True,
        "unpooled_stages": tuple(unpooled),
        "multiscale": len(graph["input"]) == 2,
    }
