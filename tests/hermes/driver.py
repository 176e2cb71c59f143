"""Runs in Hermes's own environment, and does to real agents what each JSON line on stdin says."""

import atexit
import json
import os
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

PLUGIN = "_hermes_user_memory.honcho-inspector"
agents = {}


def loopback_only(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] not in ("127.0.0.1", "localhost"):
        raise OSError(f"tests stay on loopback, not {arguments[0]}")
    if event == "socket.connect" and isinstance(arguments[1], tuple) and arguments[1][0] != "127.0.0.1":
        raise OSError(f"tests stay on loopback, not {arguments[1]}")


@contextmanager
def inside(home):
    """As a gateway enters one of its profiles."""
    from hermes_constants import reset_hermes_home_override, set_hermes_home_override

    token = set_hermes_home_override(home)
    try:
        yield
    finally:
        reset_hermes_home_override(token)


def move(env, cwd):
    """Start afresh in another HOME, without importing Hermes again."""
    agents.clear()
    if plugin := sys.modules.pop(PLUGIN, None):
        atexit.unregister(plugin.CHILD.stop)
        plugin.CHILD.stop(0)
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)


def new(name, home, url, resume=False, **options):
    from hermes_state import SessionDB
    from run_agent import AIAgent

    class Agent(AIAgent):
        def _emit_warning(self, message):
            warnings.append(message)

    warnings = []
    with inside(home):
        from hermes_constants import get_hermes_home

        db = SessionDB(get_hermes_home() / "state.db")
        model = {"base_url": url, "api_key": "x", "provider": "custom", "model": "stub"}
        agent = Agent(
            **model, quiet_mode=True, enabled_toolsets=["memory"], skip_context_files=True, session_db=db, **options
        )
    agent.home, agent.warnings = home, warnings
    agent.history = db.get_messages_as_conversation(agent.session_id) if resume else []
    agents[name] = agent
    return agent.session_id


def turn(name, prompt):
    agent = agents[name]
    with inside(agent.home):
        result = agent.run_conversation(prompt, conversation_history=agent.history)
    agent.history = result["messages"]
    if agent._memory_manager:
        agent._memory_manager.flush_pending(10)
    return result["final_response"]


def warnings(name):
    return agents[name].warnings


def switch(name, session, keep, **how):
    """What the slash commands of Hermes's CLI do to an agent. `keep` messages stay in its history."""
    agent = agents[name]
    parent, agent.session_id, agent.history = agent.session_id, session or agent.session_id, agent.history[:keep]
    agent._session_db_created = False
    agent._invalidate_system_prompt()
    agent._memory_manager.on_session_switch(agent.session_id, parent_session_id=parent, **how)


def drop(name, keep):
    """What /retry does: it tells no provider."""
    agents[name].history = agents[name].history[:keep]


def compact(name):
    agent = agents[name]
    with inside(agent.home):
        before = len(agent.history)
        agent.history, _ = agent._compress_context(agent.history, "", force=True)
    return before - len(agent.history)


def close(name):
    agent = agents.pop(name)
    agent.shutdown_memory_provider(agent.history)


def managed(conversations):
    """Many conversations, 16 at a time, through Hermes's memory manager alone. Returns what each prompt was told."""
    from agent.memory_manager import MemoryManager
    from plugins.memory import load_memory_provider

    def talk(manager, conversation):
        session = conversation["session"]
        manager.initialize_all(session, **conversation["options"])
        told = [manager.build_system_prompt()]
        for prompt in conversation["prompts"]:
            told.append(manager.prefetch_all(prompt))
            manager.sync_all(prompt, f"Reply in {session}.", session_id=session)
        tools = manager.get_all_tool_schemas()
        manager.shutdown_all()
        return {"told": told, "tools": tools}

    managers = [MemoryManager() for _ in conversations]
    for manager in managers:
        manager.add_provider(load_memory_provider("honcho-inspector"))
    with ThreadPoolExecutor(16) as pool:
        return list(pool.map(talk, managers, conversations))


def child_pid():
    return sys.modules[PLUGIN].CHILD.process.pid


def main():
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    sys.addaudithook(loopback_only)
    for line in sys.stdin:
        action, arguments = json.loads(line)
        try:
            reply = {"result": globals()[action](**arguments)}
        except Exception:
            reply = {"error": traceback.format_exc()}
        print(json.dumps(reply), file=replies, flush=True)


main()
