import sentiboard


@sentiboard.hookimpl
def sentiboard_datasets() -> dict[str, str]:
    return {"hotel": "sentiboard_example.hotel:hotel"}


@sentiboard.hookimpl
def sentiboard_featurizers() -> dict[str, str]:
    return {"negation": "sentiboard_example.negation:negation"}


@sentiboard.hookimpl
def sentiboard_models() -> dict[str, str]:
    return {"dan": "sentiboard_example.dan:dan"}
