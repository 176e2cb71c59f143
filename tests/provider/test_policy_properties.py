from hypothesis import given
from hypothesis import strategies as st

from inspector.config.settings import Settings
from inspector.model import Kind, Layer, Line, Outcome
from inspector.provider.capture import split
from inspector.provider.policy import dialectic, recall, turn
from inspector.provider.policy.compose import compose
from inspector.provider.policy.state import State, read_state, write_state
from inspector.text import clamp_tokens, digest, inert, tokens

any_text = st.text(st.characters(), max_size=200)
kinds = st.sampled_from([kind for kind in Kind if kind is not Kind.TEXT])
lines = st.lists(
    st.builds(Line, kinds, st.none(), any_text.map(inert).filter(bool), st.just("a"), st.just("a")), max_size=20
)


@given(lines, st.integers(0, 400))
def test_a_composition_keeps_its_budget_and_accounts_for_every_line(offered, budget):
    told = compose(offered, {}, budget)
    assert tokens(told.text) <= budget
    assert len(told.lines) + len(told.left_out) == len(offered)
    assert len({digest(line.text) for line in told.lines}) == len(told.lines)
    assert all(f"\n- {line.text}" in told.text for line in told.lines)


@given(any_text, st.integers(0, 50))
def test_a_clamped_text_fits(text, most):
    assert tokens(clamp_tokens(text, most)) <= most


@given(st.text("ab \n", max_size=400), st.integers(4, 50))
def test_a_split_message_adds_up(text, most):
    parts = list(split(text, most))
    assert "".join(parts).rstrip() == text.rstrip()
    assert all(len(part) <= most for part in parts)


events = st.lists(st.sampled_from(["a question", "ok", "good", "empty", "failed", "corrected"]), max_size=60)


@given(events, st.integers(1, 4))
def test_the_dialectic_keeps_its_invariants_and_its_state_survives_saving(run, cadence):
    settings, state, fired, given_out = Settings(dialectic_cadence=cadence, timeout=3000), State(), [], []
    for now, event in enumerate(run):
        if event in ("a question", "ok"):
            state, _ = recall.begin(state, settings, event, now)
            state, told, _, fate = turn.decide(state, settings, [], Layer())
            if fate and fate.outcome is Outcome.INJECTED:
                assert 0 < state.turn - fate.fired_at <= 2 * cadence
                given_out += told.lines
            busy = state.flight
            state, ask, _ = dialectic.fire(state, settings, event, now)
            assert not (ask and (busy or event == "ok"))
            fired += [ask.turn] if ask else []
        elif event == "corrected":
            state = dialectic.outdate(state)
            assert not state.pending
        elif state.flight:
            text, error = f"answer {now}" if event == "good" else "", "boom" if event == "failed" else ""
            state, _, _ = dialectic.landed(state, state.flight.turn, text, 1, error)
        assert cadence <= dialectic.effective_cadence(state, settings) <= 8 * cadence
        assert read_state(write_state(state)) == state
    assert len(set(fired)) == len(fired)
    assert len(set(given_out)) == len(given_out)
