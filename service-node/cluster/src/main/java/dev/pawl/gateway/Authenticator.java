package dev.pawl.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import dev.pawl.api.Refusal;
import dev.pawl.v1.AuditEvent;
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
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Turns an Authorization header or the monitor's cookie into a user. */
final class Authenticator {
    static final Duration LOGIN_LIFETIME = Duration.ofHours(12);

    private static final int MOST_LOGINS = 50;

    private final Accounts accounts;
    private final Audit audit;
    private final InstantSource clock;
    private final Counter failures;
    private final PasswordChecks passwords = new PasswordChecks();

    Authenticator(Accounts accounts, Audit audit, InstantSource clock, MeterRegistry meters) {
        this.accounts = accounts;
        this.audit = audit;
        this.clock = clock;
        this.failures = meters.counter("pawl.login.failures");
    }

    Principal byHeader(@Nullable String authorization, String address) throws IOException {
        String[] parts =
                authorization == null ? new String[0] : authorization.strip().split(" +", 2);
        return switch (parts.length == 2 ? parts[0].toLowerCase(Locale.ROOT) : "") {
            case "bearer" -> byToken(parts[1], Account::getTokensList, address);
            case "basic" -> byBasic(parts[1], address);
            default -> throw new Refusal(Reason.UNAUTHENTICATED, "this call needs a user and password, or a token");
        };
    }

    Principal byCookie(String secret, String address) throws IOException {
        return byToken(secret, Account::getLoginsList, address);
    }

    /** Begins a login to the monitor, which every node honours, and gives its cookie's value. */
    String logIn(Principal principal) throws IOException {
        if (!principal.byPassword()) {
            throw new Refusal(Reason.UNAUTHENTICATED, "the monitor needs a password, not a token");
        }
        String secret = Tokens.newSecret(principal.name());
        accounts.update(principal.name(), account -> {
            List<StoredToken> live = account.getLoginsList().stream()
                    .filter(login -> Tokens.isLive(login, clock.instant()))
                    .toList();
            return account.clearLogins()
                    .addAllLogins(live.subList(Math.max(0, live.size() - MOST_LOGINS + 1), live.size()))
                    .addLogins(Tokens.stored(secret, "monitor", clock.instant(), LOGIN_LIFETIME));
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
        // Wrapper scripts have a place for a password and none for a token.
        if (Tokens.owner(pair[1]).filter(pair[0]::equalsIgnoreCase).isPresent()) {
            return byToken(pair[1], Account::getTokensList, address);
        }
        Account account = accounts.find(pair[0]).orElse(Account.getDefaultInstance());
        PasswordChecks.Verdict verdict = passwords.check(
                pair[0], address, account.hasPassword() ? account.getPassword() : PasswordHashes.NO_PASSWORD, pair[1]);
        if (verdict == PasswordChecks.Verdict.RIGHT) {
            return new Principal(account.getUser(), true, address);
        }
        if (verdict == PasswordChecks.Verdict.WRONG) {
            // An unknown name is left out, as it is often a password typed in the wrong place.
            recordLogin(account.getUser().getName(), address, Reason.UNAUTHENTICATED.name());
        }
        throw failure("the user name or password is wrong");
    }

    private Principal byToken(String secret, Function<Account, List<StoredToken>> kind, String address)
            throws IOException {
        Optional<Account> account = accounts.find(Tokens.owner(secret).orElse(""));
        return account.filter(found -> Tokens.accepts(kind.apply(found), secret, clock.instant()))
                .map(found -> new Principal(found.getUser(), false, address))
                .orElseThrow(() -> failure("the token is wrong, expired or revoked"));
    }

    private Refusal failure(String message) {
        failures.increment();
        return new Refusal(Reason.UNAUTHENTICATED, message);
    }

    private void recordLogin(String user, String address, String outcome) {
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
