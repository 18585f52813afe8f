package dev.pawl.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.client.Login;
import dev.pawl.client.PawlClient;
import dev.pawl.v1.AuditEvent;
import dev.pawl.v1.CreateTokenRequest;
import dev.pawl.v1.CreateUserRequest;
import dev.pawl.v1.DeleteUserRequest;
import dev.pawl.v1.DeployRequest;
import dev.pawl.v1.Grant;
import dev.pawl.v1.ListAuditRequest;
import dev.pawl.v1.ListAuditResponse;
import dev.pawl.v1.ListTokensRequest;
import dev.pawl.v1.Reason;
import dev.pawl.v1.RevokeTokenRequest;
import dev.pawl.v1.Role;
import dev.pawl.v1.SetPasswordRequest;
import dev.pawl.v1.Token;
import dev.pawl.v1.UpdateUserRequest;
import dev.pawl.v1.User;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class AccountsTest extends GatewayFixture {
    private static final CreateTokenRequest TOKEN =
            CreateTokenRequest.newBuilder().setName("agent").build();

    @Test
    void chosenPasswordWorksOnEveryNodeUntilItIsChangedAndIsNeverStored() throws IOException {
        cluster.start("a", "b");
        PawlClient admin = cluster.client("a", cluster.administrator);
        CreateUserRequest create = CreateUserRequest.newBuilder()
                .setRequestId("once")
                .setUser(User.newBuilder().setName("Ann"))
                .setPassword("caf\u00e9: au lait")
                .build();
        admin.createUser(create);
        PawlClient ann = cluster.client("b", Login.password("ann", "cafe\u0301: au lait"));
        assertThat(ann.whoAmI().getName()).isEqualTo("Ann");

        assertThat(admin.createUser(create).getName()).isEqualTo("Ann");
        assertThat(refusalOf(() -> admin.createUser(
                        create.toBuilder().clearRequestId().clearPassword().build())))
                .isEqualTo(Reason.WRONG_STATE);
        admin.setPassword(SetPasswordRequest.newBuilder()
                .setUser("ann")
                .setPassword("black: au lait")
                .build());
        assertThat(refusalOf(ann::whoAmI)).isEqualTo(Reason.UNAUTHENTICATED);
        try (Stream<Path> files = Files.walk(directory)) {
            assertThat(files.filter(Files::isRegularFile))
                    .allSatisfy(file -> assertThat(file)
                            .content(StandardCharsets.ISO_8859_1)
                            .doesNotContain("au lait"));
        }
    }

    @Test
    void tokenEndsWhenItExpiresIsRevokedOrLosesItsUser() throws IOException {
        cluster.start("a", "b");
        PawlClient ann = cluster.client("a", cluster.user("ann", Role.VIEWER, ""));
        PawlClient brief = byToken(ann.createToken(
                TOKEN.toBuilder().setName("brief").setLifetimeSeconds(600).build()));
        PawlClient revoked =
                byToken(ann.createToken(TOKEN.toBuilder().setName("revoked").build()));
        PawlClient lasting = byToken(ann.createToken(TOKEN));
        assertThat(List.of(brief, revoked, lasting))
                .extracting(client -> client.whoAmI().getName())
                .containsOnly("ann");
        assertThat(ann.listTokens(ListTokensRequest.getDefaultInstance()).getTokensList())
                .extracting(Token::getSecret)
                .containsExactly("", "", "");

        cluster.clockAhead = Duration.ofMinutes(11);
        ann.revokeToken(RevokeTokenRequest.newBuilder().setName("revoked").build());
        assertThat(refusalOf(brief::whoAmI)).isEqualTo(Reason.UNAUTHENTICATED);
        assertThat(refusalOf(revoked::whoAmI)).isEqualTo(Reason.UNAUTHENTICATED);
        assertThat(refusalOf(() ->
                        lasting.createToken(TOKEN.toBuilder().setName("heir").build())))
                .isEqualTo(Reason.NOT_PERMITTED);
        assertThat(refusalOf(
                        () -> ann.createToken(TOKEN.toBuilder().setUser("admin").build())))
                .isEqualTo(Reason.NOT_PERMITTED);

        cluster.client("a", cluster.administrator)
                .deleteUser(DeleteUserRequest.newBuilder().setName("ann").build());
        cluster.user("ann", Role.VIEWER, "");
        assertThat(refusalOf(lasting::whoAmI)).isEqualTo(Reason.UNAUTHENTICATED);
    }

    @Test
    void lastAdministratorStaysAndNamesCannotLeaveTheirDirectory() {
        PawlClient admin = cluster.start("a").client("a", cluster.administrator);
        assertThat(refusalOf(() -> admin.deleteUser(
                        DeleteUserRequest.newBuilder().setName("admin").build())))
                .isEqualTo(Reason.WRONG_STATE);
        assertThat(refusalOf(() -> admin.updateUser(UpdateUserRequest.newBuilder()
                        .setName("admin")
                        .addGrant(Grant.newBuilder().setRole(Role.VIEWER))
                        .build())))
                .isEqualTo(Reason.WRONG_STATE);
        assertThat(refusalOf(() -> admin.createUser(CreateUserRequest.newBuilder()
                        .setUser(User.newBuilder().setName("../pawl-storage"))
                        .build())))
                .isEqualTo(Reason.BAD_REQUEST);
    }

    @Test
    void guessesAreSlowedAndARepeatedWrongPasswordIsNoGuess() {
        PasswordChecks checks = new PasswordChecks();
        var stored = PasswordHashes.hashGenerated("right");
        assertThat(checks.check("ann", "host", stored, "stale")).isEqualTo(PasswordChecks.Verdict.WRONG);
        assertThat(checks.check("ann", "host", stored, "stale")).isEqualTo(PasswordChecks.Verdict.WRONG_AGAIN);

        long start = System.nanoTime();
        IntStream.range(0, 4).parallel().forEach(guess -> checks.check("ANN", "host", stored, "guess " + guess));
        assertThat(checks.check("ann", "host", stored, "right")).isEqualTo(PasswordChecks.Verdict.RIGHT);
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(250 + 500 + 1000));
    }

    @Test
    void rightPasswordIsHashedOnlyOnce() {
        PasswordChecks checks = new PasswordChecks();
        var stored = PasswordHashes.hashGenerated("right");
        checks.check("ann", "host", stored, "right");
        var unmatchable = stored.toBuilder().clearHash().build();
        assertThat(checks.check("ann", "host", unmatchable, "right")).isEqualTo(PasswordChecks.Verdict.RIGHT);
        assertThat(checks.check("ann", "another host", unmatchable, "right")).isEqualTo(PasswordChecks.Verdict.WRONG);
    }

    @Test
    void auditTrailJoinsNodesAndDaysAndHoldsNoValues() throws IOException {
        cluster.start("a", "b");
        Login ann = cluster.user("ann", Role.OPERATOR, "");
        cluster.client("a", ann)
                .startRun(start("sales/wf").toBuilder()
                        .putParameters("KEY", "hidden")
                        .build());
        cluster.clockAhead = Duration.ofDays(1);
        refusalOf(() -> cluster.client("b", ann)
                .deploy(DeployRequest.newBuilder()
                        .setFolder("payroll")
                        .putFiles("a.yaml", "hidden")
                        .build()));
        refusalOf(cluster.client("b", Login.password("ann", "hidden"))::whoAmI);
        cluster.client("b", ann).getRun(7);

        ListAuditResponse trail =
                cluster.client("a", cluster.administrator).listAudit(ListAuditRequest.getDefaultInstance());
        assertThat(trail.getEventsList())
                .extracting(event -> String.join(
                        " ",
                        event.getUser(),
                        event.getAction(),
                        event.getSubject(),
                        event.getOutcome(),
                        event.getNode()))
                .containsExactly(
                        "ann Login  UNAUTHENTICATED b",
                        "ann Deploy payroll NOT_PERMITTED b",
                        "ann StartRun sales/wf DONE a");
        assertThat(trail.toString()).contains("parameters=KEY", "run_id: 7").doesNotContain("hidden");
        assertThat(cluster.client("a", cluster.user("owner", Role.ADMIN, "sales"))
                        .listAudit(ListAuditRequest.getDefaultInstance())
                        .getEventsList())
                .extracting(AuditEvent::getAction)
                .containsExactly("StartRun");
    }

    private PawlClient byToken(Token token) {
        return cluster.client("b", Login.token(token.getSecret()));
    }
}
