"""Scored estimates in words."""

from simlab.conformity.recovery.estimates import Recovery
from simlab.errors import listed


def estimate_summary(recovery: Recovery) -> dict[str, float]:
    """The headline numbers of a `recovery`."""
    return {name: value for name, value in vars(recovery).items() if isinstance(value, float)}


def estimate_findings(recovery: Recovery) -> list[str]:
    """The conformity of a `recovery`, and its test of bias."""
    verdict = "evidence" if recovery.p_value < 0.05 else "no evidence"
    return [
        f"The mean estimates lie at d = {recovery.distance:.4f} from the truth, which is a "
        f"conformity of r = {recovery.conformity:.4f}.",
        f"An unbiased estimator gives d = {recovery.unbiased_distance:.4f} on average over "
        f"{sum(recovery.dof):,} runs, and less over more, so r rises with the number of runs.",
        f"Hotelling's test finds {verdict} of bias: F({recovery.dof[0]}, {recovery.dof[1]}) = "
        f"{recovery.hotelling_f:.2f}, p = {recovery.p_value:.2g}.",
    ]


def estimate_cautions(recovery: Recovery) -> list[str]:
    """Which estimates a `recovery` left out."""
    lost = [name for j, name in enumerate(recovery.names) if j not in recovery.traits.kept]
    if not lost:
        return []
    return [
        f"d and the test leave out {listed(lost)}, which never varied or followed from the "
        "others. Read their bias from the table."
    ]
