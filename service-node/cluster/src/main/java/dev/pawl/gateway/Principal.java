package dev.pawl.gateway;

import dev.pawl.api.Refusal;
import dev.pawl.v1.Grant;
import dev.pawl.v1.Reason;
import dev.pawl.v1.Role;
import dev.pawl.v1.User;
import dev.pawl.wire.Caller;
import java.util.Locale;

/**
 * A user who has proved who they are.
 *
 * @param byPassword false when they showed a token or a cookie
 * @param address where the call came from
 */
record Principal(User user, boolean byPassword, String address) {
    static final Principal NOBODY = new Principal(User.getDefaultInstance(), false, "");

    String name() {
        return user.getName();
    }

    boolean isAdministrator() {
        return user.getGrantsList().stream()
                .anyMatch(grant ->
                        grant.getRole() == Role.ADMIN && grant.getFolder().isEmpty());
    }

    /** This user with the folders in which they may make the call. Refuses a call that they may make nowhere. */
    Caller authorise(Rpc rpc) {
        AccessRule rule = rpc.rule();
        Caller.Builder caller = Caller.newBuilder().setUser(name()).setAdministrator(isAdministrator());
        caller.addAllOsProfiles(user.getOsProfilesList());
        for (Grant grant : user.getGrantsList()) {
            if (grant.getRoleValue() >= Role.DEVELOPER_VALUE) {
                caller.setDevelopsAll(
                                caller.getDevelopsAll() || grant.getFolder().isEmpty())
                        .addDevelops(grant.getFolder());
            }
            if (rule.role() == Role.DEVELOPER) {
                caller.addViews(grant.getFolder());
                if (grant.getRoleValue() >= Role.OPERATOR_VALUE) {
                    caller.addOperates(grant.getFolder());
                }
            }
            if (grant.getRoleValue() < rule.role().getNumber()) {
                continue;
            }
            if (grant.getFolder().isEmpty()) {
                caller.setAllFolders(true);
            } else {
                caller.addFolders(grant.getFolder());
            }
        }
        boolean permitted = switch (rule.scope()) {
            case OPEN, ACCOUNT -> true;
            case FOLDER -> caller.getAllFolders() || caller.getFoldersCount() > 0;
            case CLUSTER -> caller.getAllFolders();
        };
        if (!permitted) {
            String role = rule.role().name().toLowerCase(Locale.ROOT);
            throw new Refusal(
                    Reason.NOT_PERMITTED,
                    "%s needs the role %s%s, which %s lacks; an administrator can give it: pawl user grant %s %s"
                            .formatted(
                                    rpc.name(),
                                    role,
                                    rule.scope() == AccessRule.Scope.CLUSTER ? " in every folder" : "",
                                    name(),
                                    name(),
                                    role));
        }
        return caller.build();
    }

    void checkMayRunAs(String osProfile) {
        if (!osProfile.isEmpty()
                && !isAdministrator()
                && !user.getOsProfilesList().contains(osProfile)) {
            throw new Refusal(
                    Reason.NOT_PERMITTED,
                    "%s may not run as %s; an administrator can allow it: pawl user grant %s --os-profile %s"
                            .formatted(name(), osProfile, name(), osProfile));
        }
    }
}
