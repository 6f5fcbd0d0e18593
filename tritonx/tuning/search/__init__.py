"""The search for faster builds of recorded kernels. Only it needs the extra `tune`.

tuner       which kernels need a search, and what is stored and said about them
scheduler   shares out the workers, the card and the budget
task        one kernel's way through the search
climb       which choice to try next
timing      the process that times and checks candidates
replay      the memory of one launch in that process
hazards     what a kernel does with its arguments, or why it cannot be replayed
"""
