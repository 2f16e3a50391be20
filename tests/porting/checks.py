from tools.translation_coverage import judge


def translates(database, expression, guarded=False, rows=None, most=150):
    """Whether it has a translation, which must then be right."""
    outcome, wrong = judge(database, expression, guarded, most, rows)
    assert not wrong, "\n".join([expression.source, *map(str, wrong)])
    return outcome != "refused"
