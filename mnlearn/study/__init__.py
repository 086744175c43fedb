"""From a table to a folder of results: all that the commands do, as calls.

`options` holds what was asked, `datasets` and `node_files` read the inputs, and `job` checks them
against each other. `steps` computes, `output` writes, and `runs` joins these for each command.
"""
