package dev.pawl.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import dev.pawl.api.Refusal;
import dev.pawl.logins.Identity;
import dev.pawl.logins.LdapDomain;
import dev.pawl.logins.OpenIdDomain;
import dev.pawl.v1.AuditEvent;
import dev.pawl.v1.Grant;
import dev.pawl.v1.Reason;
import dev.pawl.wire.Account;
import dev.pawl.wire.StoredToken;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Turns an Authorization header or the monitor's cookie into a user. */
final class Authenticator {
    static final Duration LOGIN_LIFETIME = Duration.ofHours(12);

    private static final int MOST_LOGINS = 50;
    private static final String WRONG_PASSWORD = "the user name or password is wrong";
    private static final String WRONG_TOKEN = "the token is wrong, expired or revoked";

    private final Accounts accounts;
    private final DomainUsers domains;
    private final Audit audit;
    private final InstantSource clock;
    private final Counter failures;
    private final PasswordChecks passwords = new PasswordChecks();

    Authenticator(DomainUsers domains, Audit audit, InstantSource clock, MeterRegistry meters) {
        this.domains = domains;
        this.accounts = domains.accounts();
        this.audit = audit;
        this.clock = clock;
        this.failures = meters.counter("pawl.login.failures");
    }

    Principal byHeader(@Nullable String authorization, String address) throws IOException {
        String[] parts =
                authorization == null ? new String[0] : authorization.strip().split(" +", 2);
        return switch (parts.length == 2 ? parts[0].toLowerCase(Locale.ROOT) : "") {
            case "bearer" ->
                Tokens.owner(parts[1]).isPresent() ? byToken(parts[1], false, address) : byProvider(parts[1], address);
            case "basic" -> byBasic(parts[1], address);
            default -> throw new Refusal(Reason.UNAUTHENTICATED, "this call needs a user and password, or a token");
        };
    }

    Principal byCookie(String secret, String address) throws IOException {
        return byToken(secret, true, address);
    }

    /** Begins a login to the monitor, which every node honours, and gives its cookie's value. */
    String logIn(Principal principal) throws IOException {
        if (!principal.byPassword()) {
            throw new Refusal(Reason.UNAUTHENTICATED, "the monitor needs a password, not a token");
        }
        return logIn(principal, LOGIN_LIFETIME, List.of());
    }

    /** The same, for somebody whom a provider has signed on. */
    String signOn(Identity identity, Duration lifetime, String address) throws IOException {
        return logIn(new Principal(domains.admit(identity), false, address), lifetime, identity.grants());
    }

    private String logIn(Principal principal, Duration lifetime, List<Grant> grants) throws IOException {
        String secret = Tokens.newSecret(principal.name());
        accounts.update(principal.name(), account -> {
            List<StoredToken> live = account.getLoginsList().stream()
                    .filter(login -> Tokens.isLive(login, clock.instant()))
                    .toList();
            return account.clearLogins()
                    .addAllLogins(live.subList(Math.max(0, live.size() - MOST_LOGINS + 1), live.size()))
                    .addLogins(Tokens.stored(secret, "monitor", clock.instant(), lifetime)
                            .addAllGrants(grants));
        });
        recordLogin(principal.name(), principal.address(), Audit.DONE);
        return secret;
    }

    void logOut(Principal principal, String secret) throws IOException {
        ByteString digest = PasswordHashes.digest(secret);
        accounts.update(principal.name(), account -> {
            List<StoredToken> others = account.getLoginsList().stream()
                    .filter(login -> !login.getDigest().equals(digest))
                    .toList();
            return account.clearLogins().addAllLogins(others);
        });
    }

    private Principal byBasic(String encoded, String address) throws IOException {
        String[] pair;
        try {
            pair = new String(Base64.getDecoder().decode(encoded), UTF_8).split(":", 2);
        } catch (IllegalArgumentException e) {
            pair = new String[0];
        }
        if (pair.length != 2) {
            throw failure("basic credentials are USER:PASSWORD in Base64");
        }
        return byPassword(pair[0], pair[1], address);
    }

    Principal byPassword(String name, String password, String address) throws IOException {
        // Wrapper scripts have a place for a password and none for a token.
        if (Tokens.owner(password).filter(name::equalsIgnoreCase).isPresent()) {
            return byToken(password, false, address);
        }
        Account account = accounts.find(name).orElse(Account.getDefaultInstance());
        Optional<LdapDomain> directory = domains.directoryOf(name, account);
        PasswordChecks.Verdict verdict = directory
                .map(domain -> passwords.check(
                        name,
                        address,
                        ByteString.copyFromUtf8(
                                Long.toString(clock.millis() / domain.recheck().toMillis())),
                        password,
                        () -> domain.accepts(name, password)))
                .orElseGet(() -> passwords.check(
                        name,
                        address,
                        account.hasPassword() ? account.getPassword() : PasswordHashes.NO_PASSWORD,
                        password));
        if (verdict == PasswordChecks.Verdict.RIGHT) {
            return new Principal(
                    directory.isEmpty()
                            ? account.getUser()
                            : domains.admit(directory.get().find(name).orElseThrow(() -> failure(WRONG_PASSWORD))),
                    true,
                    address);
        }
        if (verdict == PasswordChecks.Verdict.WRONG) {
            // An unknown name is left out, as it is often a password typed in the wrong place.
            recordLogin(account.getUser().getName(), address, Reason.UNAUTHENTICATED.name());
        }
        throw failure(WRONG_PASSWORD);
    }

    /** What {@link #byProof} needs to know of the password or token that a user has just shown. It is no secret. */
    ByteString proof(Principal principal, String shown) throws IOException {
        return principal.byPassword()
                ? version(accounts.find(principal.name()).orElse(Account.getDefaultInstance()))
                : PasswordHashes.digest(shown);
    }

    /** Empty once that password has changed, or that token has ended. */
    Optional<Principal> byProof(String name, ByteString proof, String address) throws IOException {
        Optional<Account> account = accounts.find(name)
                .filter(found -> version(found).equals(proof)
                        || Tokens.find(found.getTokensList(), proof, clock.instant())
                                .isPresent());
        return account.isEmpty()
                ? Optional.empty()
                : Optional.of(new Principal(domains.owner(account.get(), Optional.empty()), false, address));
    }

    /** An account that is made anew has another request id. */
    private ByteString version(Account account) {
        String name = account.getUser().getName();
        return account.getPassword()
                .getSalt()
                .concat(ByteString.copyFromUtf8(account.getSubject()
                        + account.getRequestId()
                        + domains.directoryOf(name, account)
                                .map(directory -> directory.passwordTime(name))
                                .orElse("")));
    }

    private Principal byToken(String secret, boolean cookie, String address) throws IOException {
        Account account = accounts.find(Tokens.owner(secret).orElse("")).orElse(Account.getDefaultInstance());
        StoredToken token = Tokens.find(
                        cookie ? account.getLoginsList() : account.getTokensList(),
                        PasswordHashes.digest(secret),
                        clock.instant())
                .orElseThrow(() -> failure(WRONG_TOKEN));
        return new Principal(
                domains.owner(account, Optional.of(token.getGrantsList()).filter(grants -> cookie)), false, address);
    }

    private Principal byProvider(String token, String address) throws IOException {
        Identity identity = domains.all(OpenIdDomain.class)
                .flatMap(domain -> domain.byAccessToken(token).stream())
                .findFirst()
                .orElseThrow(() -> failure(WRONG_TOKEN));
        return new Principal(domains.visit(identity), false, address);
    }

    private Refusal failure(String message) {
        failures.increment();
        return new Refusal(Reason.UNAUTHENTICATED, message);
    }

    void recordLogin(String user, String address, String outcome) {
        audit.record(() -> AuditEvent.newBuilder()
                        .setUser(user)
                        .setAction("Login")
                        .setAddress(address)
                        .setOutcome(outcome))
                // A login changes nothing, and people must be able to see what is wrong with storage.
                .exceptionally(unrecorded -> null)
                .join();
    }
}
