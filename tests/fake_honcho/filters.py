"""Honcho's filter language, compiled to predicates over stored rows."""

import json
import operator

from .checks import ApiError, timestamp
from .text import SECTIONS

COLUMNS = {
    "Workspace": {"id", "created_at", "metadata"},
    "Peer": {"id", "workspace_id", "created_at", "metadata"},
    "Session": {"id", "workspace_id", "created_at", "metadata", "is_active"},
    # A message cannot be filtered by its id or its content.
    "Message": {"workspace_id", "session_id", "peer_id", "token_count", "created_at", "metadata"},
    "Document": {"id", "content", "observer_id", "observed_id", "session_id", "level", "created_at"},
}
ALIASES = {"observer": "observer_id", "observed": "observed_id", "session_name": "session_id"}
ORDERINGS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
OPERATORS = {*ORDERINGS, "ne", "in", "contains", "icontains"}


def select(rows, filters, model):
    for test in _tests(filters or {}, model):
        rows = filter(test, rows)
    return list(rows)


def _tests(filters, model):
    """The predicates that must all hold. A wildcard contributes none, even under OR and NOT."""
    tests = []
    for key, value in filters.items():
        column = ALIASES.get(key, key) if model == "Document" else key
        if key in {"AND", "OR", "NOT"}:
            tests += _logical(key, value, model)
        elif column not in COLUMNS[model]:
            problem = "does not exist" if model == "Document" else "is not allowed to be filtered on or does not exist"
            raise ApiError(422, f"Column '{key}' {problem} on {model}")
        elif column == "metadata" and isinstance(value, dict):
            tests += [test for field, wanted in value.items() for test in _metadata(field, wanted)]
        else:
            tests += [_column(column, op, operand) for op, operand in comparisons(value)]
    return tests


def _logical(key, parts, model):
    if not isinstance(parts, list):
        raise ApiError(422, f"{key} operator must contain a list, got {type(parts).__name__}")
    groups = [tests for part in parts if (tests := _tests(part, model))]
    combine = {"AND": all, "OR": any, "NOT": lambda results: not any(results)}[key]
    return [lambda row: combine(all(test(row) for test in group) for group in groups)] if groups else []


def comparisons(value):
    """A filter value as (operator, operand) pairs, wildcards left out."""
    if not isinstance(value, dict):
        value = {"in" if isinstance(value, list) else "eq": value}
    elif unknown := sorted(value.keys() - OPERATORS):
        raise ApiError(422, f"Unsupported comparison operator: {unknown[0]}")
    if not isinstance(value.get("in", []), list):
        raise ApiError(422, f"Invalid value for 'in' operator: {value['in']}. Expected an iterable (list, tuple, set)")
    return [(op, operand) for op, operand in value.items() if "*" not in (operand if op == "in" else [operand])]


def coerce(column, value):
    if column == "level" and value not in SECTIONS:
        raise ApiError(422, f"Invalid value for column 'level': {value!r}. Expected one of {sorted(SECTIONS)}")
    if column != "created_at":
        return value
    try:
        return timestamp(value)
    except TypeError, ValueError:
        raise ApiError(422, f"Invalid datetime value: {value}") from None


def _column(column, op, operand):
    operand = {coerce(column, item) for item in operand} if op == "in" else coerce(column, operand)
    return lambda row: _holds(row[column], op, operand)


def _metadata(field, wanted):
    if wanted == "*":
        return []
    if not (isinstance(wanted, dict) and wanted.keys() & OPERATORS):
        return [lambda row: _includes(row["metadata"], {field: wanted})]
    return [_metadata_comparison(field, op, operand) for op, operand in comparisons(wanted)]


def _metadata_comparison(field, op, operand):
    if op == "in":
        operand = {str(item) for item in operand}

    def test(row):
        value = row["metadata"].get(field)
        if value is None:
            return False
        # Postgres compares the field's text unless the operand is a number.
        text = value if isinstance(value, str) else json.dumps(value)
        return _holds(float(text) if type(operand) in {int, float} else text, op, operand)

    return test


def _includes(value, part):
    if isinstance(value, dict) and isinstance(part, dict):
        return all(key in value and _includes(value[key], item) for key, item in part.items())
    if isinstance(value, list) and isinstance(part, list):
        return all(any(_includes(have, item) for have in value) for item in part)
    return value == part


def _holds(value, op, operand):
    match op:
        case "eq":
            return value == operand
        case "ne":
            return value != operand
        case "in":
            return value in operand
        case "contains" | "icontains":
            # Both ignore case, and % and _ are plain characters.
            return value is not None and str(operand).lower() in value.lower()
    return value is not None and ORDERINGS[op](value, operand)
