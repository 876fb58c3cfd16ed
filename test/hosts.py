"""Network namespaces that stand for hosts. They reach each other at most, never this machine's network."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ros_harness import until


def require(*command, **options):
    """Run a command that sets the stage, or skip the test where that is not possible."""
    if not shutil.which(command[0]):
        pytest.skip(f"needs the `{command[0]}` command")
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    if result.returncode:
        pytest.skip(f"needs the right to run `{' '.join(map(str, command))}`: {result.stderr.strip()}")
    return result.stdout


class Host:
    def __init__(self, name):
        self.name = name
        self.prefix = ("ip", "netns", "exec", self.name)

    def __enter__(self):
        require("ip", "netns", "add", self.name)
        self.ip("link set lo up")
        return self

    def __exit__(self, *_):
        subprocess.run(["ip", "netns", "delete", self.name], check=True)

    def ip(self, words):
        return require("ip", "-n", self.name, *words.split())

    def join(self, other):
        self.ip(f"link add wifi type veth peer name wifi netns {other.name}")
        for number, host in enumerate((self, other), 1):
            host.ip(f"address add 192.0.2.{number}/24 dev wifi")
            host.ip("link set wifi up")
        # Linux takes up to a second to mark a link as running, and Fast DDS ignores one that is not.
        until(lambda: all("state UP" in host.ip("link show wifi") for host in (self, other)), "the link")

    def lose(self, percent):
        """Drop this share of the packets that come in, each fragment by itself as on the air."""
        chance = f"numgen random mod 100 < {percent}" if percent < 100 else ""
        rules = f"""
            flush ruleset
            table ip air {{
                chain incoming {{
                    type filter hook prerouting priority -500
                    iifname wifi {chance} counter drop
                }}
            }}
        """
        require(*self.prefix, "nft", "-f", "-", input=rules)

    def packets_lost(self):
        return int(require(*self.prefix, "nft", "list", "ruleset").split("packets")[1].split()[0])

    def call(self, function, folder, *arguments):
        """Call `function(graph, *arguments)` here, in a new process: DDS learns its host only once."""
        harness = Path(__file__).with_name("ros_harness.py")
        words = (function.__code__.co_filename, function.__name__, folder, json.dumps(arguments, default=str))
        assert subprocess.run([*self.prefix, sys.executable, harness, *words], check=False).returncode == 0


def new_host(role):
    return Host(f"har_{role}_{os.getpid()}")
