"""The names of what a trained model may look at."""

# Of the subproblem at a node, each in 0..1, in the order that the engine gives them.
NODE_FEATURES = ("p1", "p2", "domain_mean", "domain_spread", "kappa", "density_spread")

STATIC_FEATURES = (
    "log_variables",
    "log_constraints",
    "log_ratio",
    "log_domain_mean",
    "log_domain_max",
    "boolean_share",
    "auxiliary_share",
    "root_pruning",
    "log_degree_mean",
    "degree_spread",
    "log_degree_peak",
    "log_arity_mean",
    "log_arity_max",
    "binary_share",
    "table_share",
    "intension_share",
    "optimises",
)

PROBING_FEATURES = (
    "dive_depth",
    "dive_depth_spread",
    "dive_fixed",
    "dive_solved",
    "dive_log_tree",
    "dive_log_checks",
    "dive_log_changes",
    "dive_culprits",
)

INSTANCE_FEATURES = (*STATIC_FEATURES, *NODE_FEATURES, *PROBING_FEATURES)
