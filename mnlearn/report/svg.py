"""SVG files as parts of a page, and the network with handles for its script and style sheet."""

import re
from xml.etree import ElementTree

from mnlearn.report.drawing import Drawing


def element(svg: str, prefix: str = "") -> str:
    """Return a file's <svg> element. `prefix` keeps its ids apart from other figures'."""
    svg = re.sub(r"<(metadata|style)\b.*?</\1>", "", svg[svg.index("<svg") :], flags=re.DOTALL)
    svg = svg.replace("<svg", '<svg stroke-linejoin="round"', 1)  # what that style gave all of it
    references = r'( id="|href="#|url\(#)'
    return re.sub(r"<[^>]*>", lambda tag: re.sub(references, rf"\g<1>{prefix}", tag[0]), svg)


def network_element(svg: str, drawing: Drawing) -> str:
    """Return the <svg> element of the file of a drawing.

    An edge is a group "edge-I-J" of class "edge", with `data-ends` and `data-coupling`. A node is a
    group "node-K" of class "node", with `data-node`; its outline has the class "disc".
    """
    root = ElementTree.fromstring(re.sub(r' xmlns="[^"]*"', "", element(svg), count=1))
    root.attrib |= {
        "xmlns": "http://www.w3.org/2000/svg",
        "role": "group",
        "aria-label": "The network",
    }
    parts = {group.get("id", ""): group for group in root.iter("g")}
    for i, j, coupling in drawing.edges:
        edge = parts[f"edge-{i}-{j}"]
        sign = "positive" if coupling > 0 else "negative"
        hollow = (i, j) in drawing.undecided
        edge.attrib |= {"class": f"edge {sign}" + " hollow" * hollow, "data-ends": f"{i} {j}"}
        edge.set("data-coupling", f"{coupling:.6g}")
        weight = f"{coupling:+.3f}".replace("-", "−")
        _title(edge, f"{drawing.names[i]} – {drawing.names[j]}: {weight}" + ", undecided" * hollow)

    nodes = [ElementTree.Element("g", id=f"node-{k}") for k in range(len(drawing.names))]
    for k, node in enumerate(nodes):
        node.attrib |= {"class": "node", "data-node": str(k)}
        if drawing.labels[k]:
            node.attrib |= {"tabindex": "0", "role": "button", "aria-pressed": "false"}
        _title(node, drawing.names[k])
        parts[f"node-{k}"].attrib = {"id": f"node-{k}-disc"}
        parts[f"node-{k}"][0].set("class", "disc")
    axes = parts["axes_1"]
    others: list[ElementTree.Element] = []
    for part in axes:
        owner = re.match(r"node-(\d+)-", part.get("id", ""))
        (nodes[int(owner[1])] if owner else others).append(part)
    axes[:] = others + sorted(nodes, key=lambda node: "tabindex" in node.attrib)
    return ElementTree.tostring(root, encoding="unicode")


def _title(element: ElementTree.Element, text: str) -> None:
    ElementTree.SubElement(element, "title").text = text
