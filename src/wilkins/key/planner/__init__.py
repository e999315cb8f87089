"""Arrays in, policy out. docs/planner.md describes the method.

problem   the arrays and rules, with the horizon and the rewards that follow from them
kernels   compiled nested rollouts, which solve one belief at a given effort
search    the top of the tree: threads, rising effort, the best tree so far
exact     branch and bound, for small problems
quick     a greedy tree with nothing to compile
trees     a tree as an array of moves, and its merging into a policy
ceiling   the best value without noise
bound     an upper bound with it
"""
