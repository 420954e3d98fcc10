"""Stands between sshd and sftp-server, and limits reads as some commercial servers do.

Usage: stingy_sftp.py drops|refuses|shortens COMMAND...
"""

import os
import struct
import subprocess
import sys

READ, STATUS, FAILURE = 5, 101, 4
MOST_READS = 4
LONGEST_READ = 10_000


def main(habit, *command):
    server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def answer(packet):
        server.stdin.write(packet)
        server.stdin.flush()
        length = server.stdout.read(4)
        return length + server.stdout.read(int.from_bytes(length))

    waiting = b""
    while data := os.read(0, 2**16):
        waiting += data
        reads = 0
        while len(waiting) >= (end := 4 + int.from_bytes(waiting[:4])):
            packet, waiting = waiting[:end], waiting[end:]
            reads += packet[4] == READ
            if packet[4] == READ and habit == "shortens":
                wanted = min(int.from_bytes(packet[-4:]), LONGEST_READ)
                reply = answer(packet[:-4] + wanted.to_bytes(4))
            elif packet[4] == READ and reads > MOST_READS:
                refusal = struct.pack(">IB4sIII", 17, STATUS, packet[5:9], FAILURE, 0, 0)
                reply = refusal if habit == "refuses" else b""
            else:
                reply = answer(packet)
            sys.stdout.buffer.write(reply)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
