def required_options(name, tmp_path_factory):
    """What a detector cannot start without."""
    return {}
