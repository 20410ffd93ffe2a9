"""The ideals of models whose learning coefficients are known, as text."""


def matrix_product(widths: list[int], true_rank: int = 0) -> str:
    """A deep linear network, at the truth in which every layer is diag(1, ..., 1, 0, ..., 0)."""

    def entry(layer: int, i: int, j: int) -> str:
        name = f"{chr(ord('a') + layer)}{i + 1}_{j + 1}"
        return f"(1+{name})" if i == j < true_rank else name

    product = [[entry(0, i, j) for j in range(widths[0])] for i in range(widths[1])]
    for layer in range(1, len(widths) - 1):
        inner = range(widths[layer])
        product = [
            [
                "(" + "+".join(f"{entry(layer, i, k)}*{product[k][j]}" for k in inner) + ")"
                for j in range(widths[0])
            ]
            for i in range(widths[layer + 1])
        ]
    return ", ".join(
        text + ("-1" if i == j < true_rank else "")
        for i, row in enumerate(product)
        for j, text in enumerate(row)
    )


def vandermonde(units: int, step: int = 2, outputs: int = 1) -> str:
    """With a step of 2, a tanh network whose truth is 0."""
    return ", ".join(
        "+".join(f"a{j}_{h}*b{h}^{step * n + 1}" for h in range(units))
        for n in range(units)
        for j in range(outputs)
    )
