package dev.pawl.gateway;

import dev.pawl.api.Refusal;
import dev.pawl.logins.OpenIdDomain;
import dev.pawl.v1.CreateTokenRequest;
import dev.pawl.v1.CreateUserRequest;
import dev.pawl.v1.DeleteUserRequest;
import dev.pawl.v1.Grant;
import dev.pawl.v1.ListTokensRequest;
import dev.pawl.v1.ListTokensResponse;
import dev.pawl.v1.ListUsersResponse;
import dev.pawl.v1.Reason;
import dev.pawl.v1.RevokeTokenRequest;
import dev.pawl.v1.Role;
import dev.pawl.v1.SetPasswordRequest;
import dev.pawl.v1.Token;
import dev.pawl.v1.UpdateUserRequest;
import dev.pawl.v1.User;
import dev.pawl.wire.Account;
import dev.pawl.wire.PasswordHash;
import dev.pawl.wire.StoredToken;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** The RPCs about users and tokens. */
final class AccountCalls {
    private static final int MOST_TOKENS = 100;
    private static final int MOST_GRANTS = 1000;
    private static final int LONGEST_FOLDER = 255;

    private final Accounts accounts;
    private final DomainUsers domains;
    private final InstantSource clock;

    AccountCalls(DomainUsers domains, InstantSource clock) {
        this.domains = domains;
        this.accounts = domains.accounts();
        this.clock = clock;
    }

    ListUsersResponse listUsers() throws IOException {
        return ListUsersResponse.newBuilder()
                .addAllUsers(accounts.list().stream().map(Account::getUser).toList())
                .build();
    }

    User createUser(CreateUserRequest request) throws IOException {
        String name = request.getUser().getName();
        UpdateUserRequest rights = UpdateUserRequest.newBuilder()
                .addAllGrant(request.getUser().getGrantsList())
                .addAllAllowOsProfiles(request.getUser().getOsProfilesList())
                .build();
        Account.Builder account = Account.newBuilder()
                .setUser(changed(User.newBuilder().setName(name).build(), rights))
                .setRequestId(request.getRequestId());
        if (!request.getPassword().isEmpty()) {
            requireOwn(name, Account.getDefaultInstance());
            account.setPassword(PasswordHashes.hashChosen(request.getPassword()));
        }
        return accounts.change(name, old -> {
                    if (old.isPresent() && !isRepeat(old.get().getRequestId(), request.getRequestId())) {
                        throw new Refusal(Reason.WRONG_STATE, "there is a user " + name + " already");
                    }
                    return old.or(() -> Optional.of(account.build()));
                })
                .orElseThrow()
                .getUser();
    }

    User updateUser(UpdateUserRequest request) throws IOException {
        return accounts.update(request.getName(), account -> account.setUser(changed(account.getUser(), request)))
                .getUser();
    }

    User deleteUser(DeleteUserRequest request) throws IOException {
        User user = existing(request.getName()).getUser();
        accounts.change(request.getName(), old -> Optional.empty());
        return user;
    }

    User setPassword(Principal principal, SetPasswordRequest request) throws IOException {
        String name = subjectOfNewSecret(principal, request.getUser());
        requireOwn(name, existing(name));
        PasswordHash hash = PasswordHashes.hashChosen(request.getPassword());
        return accounts.update(name, account -> account.setPassword(hash).clearLogins())
                .getUser();
    }

    /** A repeated request replaces the token that it made, whose secret was lost with the answer. */
    Token createToken(Principal principal, CreateTokenRequest request) throws IOException {
        String user = existing(subjectOfNewSecret(principal, request.getUser()))
                .getUser()
                .getName();
        Accounts.checkName("token", request.getName());
        if (!existing(user).hasPassword() && domains.all(OpenIdDomain.class).anyMatch(domain -> domain.has(user))) {
            throw new Refusal(Reason.BAD_REQUEST, user + " signs on with a provider; use that provider's tokens");
        }
        String secret = Tokens.newSecret(user);
        Duration lifetime = Duration.ofSeconds(Integer.toUnsignedLong(request.getLifetimeSeconds()));
        StoredToken token = Tokens.stored(secret, request.getName(), clock.instant(), lifetime)
                .setRequestId(request.getRequestId())
                .build();
        accounts.update(user, account -> {
            if (named(account.getTokensList(), request.getName())
                    .filter(old -> !isRepeat(old.getRequestId(), request.getRequestId()))
                    .isPresent()) {
                throw new Refusal(
                        Reason.WRONG_STATE,
                        user + " has a token " + request.getName() + " already; revoke it, or take another name");
            }
            if (without(account, request.getName()).getTokensCount() >= MOST_TOKENS) {
                throw new Refusal(Reason.LIMIT_EXCEEDED, "a user has at most " + MOST_TOKENS + " tokens; revoke one");
            }
            return account.addTokens(token);
        });
        return token.getToken().toBuilder().setSecret(secret).build();
    }

    ListTokensResponse listTokens(Principal principal, ListTokensRequest request) throws IOException {
        return ListTokensResponse.newBuilder()
                .addAllTokens(existing(subject(principal, request.getUser())).getTokensList().stream()
                        .map(StoredToken::getToken)
                        .toList())
                .build();
    }

    Token revokeToken(Principal principal, RevokeTokenRequest request) throws IOException {
        String user = subject(principal, request.getUser());
        StoredToken token = named(existing(user).getTokensList(), request.getName())
                .orElseThrow(() -> new Refusal(
                        Reason.NOT_FOUND,
                        user + " has no token " + request.getName() + "; pawl token list shows them"));
        accounts.update(user, account -> without(account, request.getName()));
        return token.getToken();
    }

    /** With a password, a user would no longer depend on their security domain. */
    private void requireOwn(String name, Account account) {
        if (!account.hasPassword()
                && (domains.domainOf(name).isPresent() || !account.getSubject().isEmpty())) {
            throw new Refusal(Reason.BAD_REQUEST, name + " is a user of a security domain, which keeps their password");
        }
    }

    private Account existing(String name) throws IOException {
        return accounts.find(name).orElseThrow(() -> Accounts.noSuchUser(name));
    }

    private static String subject(Principal principal, String named) {
        if (named.isEmpty() || named.equalsIgnoreCase(principal.name())) {
            return principal.name();
        }
        if (!principal.isAdministrator()) {
            throw new Refusal(Reason.NOT_PERMITTED, "only an administrator may manage another user's account");
        }
        return named;
    }

    /** A stolen token must not be able to make itself an heir. */
    private static String subjectOfNewSecret(Principal principal, String named) {
        if (!principal.byPassword() && !principal.isAdministrator()) {
            throw new Refusal(Reason.NOT_PERMITTED, "a token cannot make tokens or passwords; log in with a password");
        }
        return subject(principal, named);
    }

    private static boolean isRepeat(String storedRequestId, String requestId) {
        return !requestId.isEmpty() && requestId.equals(storedRequestId);
    }

    private static Optional<StoredToken> named(List<StoredToken> tokens, String name) {
        return tokens.stream()
                .filter(token -> token.getToken().getName().equals(name))
                .findFirst();
    }

    private static Account.Builder without(Account.Builder account, String tokenName) {
        List<StoredToken> others = account.getTokensList().stream()
                .filter(token -> !token.getToken().getName().equals(tokenName))
                .toList();
        return account.clearTokens().addAllTokens(others);
    }

    private static User changed(User user, UpdateUserRequest change) {
        Map<String, Grant> grants = new TreeMap<>();
        user.getGrantsList().forEach(grant -> grants.put(grant.getFolder(), grant));
        change.getRevokeList().forEach(grant -> grants.remove(grant.getFolder(), checked(grant)));
        change.getGrantList().forEach(grant -> grants.put(grant.getFolder(), checked(grant)));
        Set<String> osProfiles = new TreeSet<>(user.getOsProfilesList());
        change.getDenyOsProfilesList().forEach(osProfiles::remove);
        for (String osProfile : change.getAllowOsProfilesList()) {
            Accounts.checkName("profile", osProfile);
            osProfiles.add(osProfile);
        }
        if (grants.size() + osProfiles.size() > MOST_GRANTS) {
            throw new Refusal(Reason.LIMIT_EXCEEDED, "a user has at most " + MOST_GRANTS + " roles and OS profiles");
        }
        return User.newBuilder()
                .setName(user.getName())
                .addAllGrants(grants.values())
                .addAllOsProfiles(osProfiles)
                .build();
    }

    private static Grant checked(Grant grant) {
        if (grant.getRole() == Role.ROLE_UNSPECIFIED || grant.getRole() == Role.UNRECOGNIZED) {
            throw new Refusal(Reason.BAD_REQUEST, "a grant needs a role: VIEWER, OPERATOR, DEVELOPER or ADMIN");
        }
        if (grant.getFolder().length() > LONGEST_FOLDER || grant.getFolder().matches(".*[/*].*")) {
            throw new Refusal(Reason.BAD_REQUEST, "a grant names one folder, or none to mean every folder");
        }
        return grant;
    }
}
