"""Upgrading a skops archive that was saved with scikit-learn before 1.10, whose trees have another layout."""

import io
import json
import zipfile
from itertools import count
from typing import Any

import numpy as np

type Node = dict[str, Any]  # of the archive's schema, which describes one Python object

SCHEMA = "schema.json"
RENAMED_MODULES = {"_loss": "sklearn._loss._loss"}
NONE: Node = {
    "__class__": "str",
    "__module__": "builtins",
    "__loader__": "JsonNode",
    "content": "null",
    "is_json": True,
}
STRING_TYPE: Node = {"__class__": "str", "__module__": "builtins", "__loader__": "TypeNode"}
NDARRAY: Node = {"__class__": "ndarray", "__module__": "numpy", "__loader__": "NdArrayNode", "type": "numpy"}
SPLIT_LEAF, SPLIT_NUMERIC, NOT_CATEGORICAL = -1, 0, -1


def migrate_skops_archive(data: bytes) -> bytes:
    """Return the archive `data` in the layout of the installed scikit-learn. The fitted parameters do not change."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    file_names = (f"migrated-{index}.npy" for index in count())

    def add_array(array: np.ndarray) -> Node:
        np.save(buffer := io.BytesIO(), array)
        members[name := next(file_names)] = buffer.getvalue()
        return NDARRAY | {"file": name}

    def migrate_node(node: Node) -> Node:
        if isinstance(module := node.get("__module__"), str):
            node["__module__"] = RENAMED_MODULES.get(module, module)
        if node.get("__loader__") == "TreeNode" and len(arguments := node["__reduce__"]["args"]["content"]) == 3:
            state = node["content"]["content"]
            arguments.append(add_array(np.full(int(arguments[0]["content"]), NOT_CATEGORICAL, np.intp)))
            state["nodes"] = add_array(_convert_tree_nodes(np.load(io.BytesIO(members[state["nodes"]["file"]]))))
        elif node.get("__loader__") == "DictNode":
            _add_missing_attributes(node)
        return node

    schema = json.loads(members[SCHEMA], object_hook=migrate_node)
    members[SCHEMA] = json.dumps(schema).encode()
    with zipfile.ZipFile(output := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return output.getvalue()


def _convert_tree_nodes(old_nodes: np.ndarray) -> np.ndarray:
    from sklearn.tree._tree import NODE_DTYPE

    nodes = np.zeros(len(old_nodes), NODE_DTYPE)
    for name in old_nodes.dtype.names or ():
        nodes[name] = old_nodes[name]
    nodes["split_kind"] = np.where(nodes["left_child"] < 0, SPLIT_LEAF, SPLIT_NUMERIC)
    return nodes


def _add_missing_attributes(node: Node) -> None:
    """Add the attributes that prediction now reads to the state of a decision tree or a SimpleImputer."""
    attributes, required = node["content"], {}
    if "tree_" in attributes:
        required = {"categorical_features": NONE, "is_categorical_": NONE}
    elif "_fit_dtype" in attributes:
        required = {"_fill_dtype": attributes["_fit_dtype"]}
    for name in required.keys() - attributes.keys():
        attributes[name] = required[name]
        node["key_types"]["content"].append(STRING_TYPE)
