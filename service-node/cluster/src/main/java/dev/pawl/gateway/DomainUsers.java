package dev.pawl.gateway;

import dev.pawl.api.Refusal;
import dev.pawl.logins.Identity;
import dev.pawl.logins.LdapDomain;
import dev.pawl.logins.SecurityDomain;
import dev.pawl.v1.Grant;
import dev.pawl.v1.Reason;
import dev.pawl.v1.User;
import dev.pawl.wire.Account;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;

/**
 * The users of security domains, who are named NAME@DOMAIN. Such a user gets an account when they first log in, for
 * their tokens and for what an administrator gives them beside their groups' roles. An account with a password is
 * Pawl's own, whatever its name.
 */
record DomainUsers(List<SecurityDomain> domains, Accounts accounts) {
    Optional<SecurityDomain> domainOf(String user) {
        return domains.stream().filter(domain -> domain.has(user)).findFirst();
    }

    <T extends SecurityDomain> Stream<T> all(Class<T> kind) {
        return domains.stream().filter(kind::isInstance).map(kind::cast);
    }

    /** The directory that knows this user's password. */
    Optional<LdapDomain> directoryOf(String user, Account account) {
        return all(LdapDomain.class)
                .filter(domain -> domain.has(user) && !account.hasPassword())
                .findFirst();
    }

    /** Gives them an account. That of an earlier namesake is emptied. */
    User admit(Identity identity) throws IOException {
        Optional<Account> stored = accounts.find(identity.name());
        User user = withGroups(identity, stored.filter(account -> belongsTo(account, identity)));
        if (!stored.map(Account::getSubject).equals(Optional.of(identity.subject()))) {
            accounts.change(
                    identity.name(),
                    old -> Optional.of(old.filter(account -> belongsTo(account, identity))
                            .map(Account::toBuilder)
                            .orElse(Account.newBuilder()
                                    .setRequestId(UUID.randomUUID().toString())
                                    .setUser(User.newBuilder().setName(identity.name())))
                            .setSubject(identity.subject())
                            .build()));
        }
        return user;
    }

    /** For the bearer of a provider's token, who needs no account. */
    User visit(Identity identity) throws IOException {
        return withGroups(
                identity,
                accounts.find(identity.name())
                        .filter(account ->
                                account.hasPassword() || account.getSubject().equals(identity.subject())));
    }

    /**
     * The owner of a token or a login, as their domain sees them now.
     *
     * @param signedOn the roles that single sign-on gave this login; empty for a token
     */
    User owner(Account account, Optional<List<Grant>> signedOn) throws IOException {
        String name = account.getUser().getName();
        Optional<LdapDomain> directory = directoryOf(name, account);
        if (directory.isPresent()) {
            return admit(directory
                    .get()
                    .find(name)
                    .filter(found -> belongsTo(account, found))
                    .orElseThrow(() -> new Refusal(
                            Reason.UNAUTHENTICATED, name + " is gone from the directory, or disabled there")));
        }
        if (account.hasPassword()
                || (account.getSubject().isEmpty() && domainOf(name).isEmpty())) {
            return account.getUser();
        }
        return withGroups(
                new Identity(
                        name,
                        account.getSubject(),
                        signedOn.filter(roles -> domainOf(name).isPresent())
                                .orElseThrow(() -> new Refusal(
                                        Reason.UNAUTHENTICATED,
                                        "nothing can say whether " + name
                                                + " is still a user, so their tokens are not taken"))),
                Optional.of(account));
    }

    /** One that an administrator has made belongs to the first who logs in by its name. */
    private static boolean belongsTo(Account account, Identity identity) {
        return account.getSubject().isEmpty() || account.getSubject().equals(identity.subject());
    }

    /** Somebody with no role at all is kept out, as a domain may hold a whole company. */
    private static User withGroups(Identity identity, Optional<Account> own) {
        if (own.filter(Account::hasPassword).isPresent()) {
            throw new Refusal(
                    Reason.UNAUTHENTICATED,
                    identity.name() + " is one of Pawl's own users, and logs in with a password");
        }
        User.Builder user = own.map(account -> account.getUser().toBuilder())
                .orElse(User.newBuilder().setName(identity.name()));
        Map<String, Grant> highest = new TreeMap<>();
        Stream.concat(user.getGrantsList().stream(), identity.grants().stream())
                .forEach(grant -> highest.merge(
                        grant.getFolder(), grant, BinaryOperator.maxBy(Comparator.comparing(Grant::getRoleValue))));
        if (highest.isEmpty()) {
            throw new Refusal(Reason.NOT_PERMITTED, identity.name() + " is in no group that has a role in Pawl");
        }
        return user.clearGrants().addAllGrants(highest.values()).build();
    }
}
