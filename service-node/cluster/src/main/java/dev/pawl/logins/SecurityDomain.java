package dev.pawl.logins;

/** A source of users beside Pawl's own. While it cannot be asked, its methods fail with gRPC's status UNAVAILABLE. */
public sealed interface SecurityDomain permits LdapDomain, OpenIdDomain {
    String name();

    /** Whether the user's name ends in this domain's. */
    default boolean has(String user) {
        return user.regionMatches(true, user.length() - name().length() - 1, "@" + name(), 0, name().length() + 1);
    }
}
