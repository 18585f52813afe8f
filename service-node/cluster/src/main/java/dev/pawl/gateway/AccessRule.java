package dev.pawl.gateway;

import dev.pawl.v1.Role;

/**
 * Who may call an RPC.
 *
 * @param audited whether it changes something, and so enters the audit trail
 */
record AccessRule(Scope scope, Role role, boolean audited) {
    enum Scope {
        /** Anybody, without credentials. */
        OPEN,
        /** Any user, about their own account; administrators about anybody's. */
        ACCOUNT,
        /** Those who hold the role in the folder that the call is about. */
        FOLDER,
        /** Those who hold the role in every folder. */
        CLUSTER
    }

    /** There is no default: a node whose API has an RPC that is not named here does not start. */
    static AccessRule of(String rpc) {
        return switch (rpc) {
            case "Ping" -> new AccessRule(Scope.OPEN, Role.ROLE_UNSPECIFIED, false);
            case "WhoAmI", "ListTokens" -> new AccessRule(Scope.ACCOUNT, Role.ROLE_UNSPECIFIED, false);
            case "SetPassword", "CreateToken", "RevokeToken" ->
                new AccessRule(Scope.ACCOUNT, Role.ROLE_UNSPECIFIED, true);
            case "ListWorkflows", "GetWorkflow", "GetVariables", "GetCluster" -> reading(Role.VIEWER);
            case "GetRun", "WaitRun", "ListRuns", "PlanRecovery" -> reading(Role.VIEWER);
            case "ReadLog", "SearchLog", "ListRejects" -> reading(Role.VIEWER);
            case "StartRun", "RecoverRun", "StopRun", "AbortRun", "DiscardRun" -> changing(Role.OPERATOR);
            case "ResetSource", "SetVariables", "SetSchedule" -> changing(Role.OPERATOR);
            case "ListVersions", "GetLineage", "GetBackfill", "ListBackfills", "ListPools" -> reading(Role.VIEWER);
            case "StartBackfill", "StopBackfill", "ContinueBackfill" -> changing(Role.OPERATOR);
            case "GetMapping", "ListQueue" -> reading(Role.VIEWER);
            case "PlanStart" -> reading(Role.OPERATOR);
            case "GetVersion", "DiffVersions" -> reading(Role.DEVELOPER);
            case "Deploy", "Rollback" -> changing(Role.DEVELOPER);
            case "ListAudit" -> reading(Role.ADMIN);
            case "ListUsers" -> new AccessRule(Scope.CLUSTER, Role.ADMIN, false);
            case "SetMode", "SetPool", "DrainNode", "RemoveNode", "CreateUser", "UpdateUser", "DeleteUser" ->
                new AccessRule(Scope.CLUSTER, Role.ADMIN, true);
            default -> throw new IllegalStateException("no rule says who may call " + rpc);
        };
    }

    private static AccessRule reading(Role role) {
        return new AccessRule(Scope.FOLDER, role, false);
    }

    private static AccessRule changing(Role role) {
        return new AccessRule(Scope.FOLDER, role, true);
    }
}
