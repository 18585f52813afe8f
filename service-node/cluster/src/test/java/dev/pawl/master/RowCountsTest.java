package dev.pawl.master;

import static dev.pawl.v1.Status.FAILED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.pawl.api.NextSteps;
import dev.pawl.v1.RecoverRunRequest;
import dev.pawl.v1.RecoveryPlan;
import dev.pawl.v1.Run;
import dev.pawl.v1.SourceRows;
import dev.pawl.v1.TargetRows;
import dev.pawl.wire.Mail;
import dev.pawl.wire.Progress;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What people and expressions are told of a session's rows. */
class RowCountsTest {
    private static final String SESSION = """
            tasks:
              w:
                worklet:
                  tasks:
                    s-partitioned:
                      session:
                        sources: {orders: {file: o.csv}, status: {file: s.csv}}
                        targets:
                          - {connection: db, table: dwh.facts, sql: FROM orders}
                          - {connection: db, table: dwh.facts, sql: FROM orders}
                          - {file: out/bad.csv.gz, sql: FROM orders}
            """;

    @Scenario
    void eachSourceAndTargetIsSummedOverThePartitions(Operator operator) {
        Progress.Builder figures = Progress.newBuilder().setRowsRejected(9);
        figures.addSourcesBuilder().setName("orders").setRowsRead(300).setRowsRejected(5);
        figures.addSourcesBuilder().setName("status").setRowsRead(7);
        figures.addTargetsBuilder().setName("dwh.facts").setRowsCommitted(200);
        figures.addTargetsBuilder().setName("dwh.facts").setRowsCommitted(90).setRowsRejected(3);
        figures.addTargetsBuilder().setName("out/bad.csv.gz").setRowsCommitted(10);
        operator.work.figures = figures.build();
        operator.deploy(SESSION
                + mail("S.orders.SrcReadRows S.orders.SrcSuccessRows S.Orders.SrcFailedRows S.status.SrcReadRows,"
                        + " S.1.TgtSuccessRows S.2.TgtFailedRows S.bad.TgtSuccessRows."
                        + " S.SrcReadRows S.SrcSuccessRows S.SrcFailedRows S.TgtFailedRows S.RejectedRows"));

        Run run = operator.run();

        assertThat(operator.work.mails)
                .extracting(Mail::getBody)
                .containsExactly("900 885 15 21, 600 9 30. 921 906 18 9 27");
        assertThat(Operator.task(run, "w.s-partitioned").getSourcesList())
                .extracting(SourceRows::getName, SourceRows::getRowsRead, SourceRows::getRowsRejected)
                .containsExactly(tuple("orders", 900L, 15L), tuple("status", 21L, 0L));
        assertThat(Operator.task(run, "w.s-partitioned").getTargetsList())
                .extracting(TargetRows::getRowsCommitted)
                .containsExactly(600L, 270L, 30L);
    }

    @Test
    void nameOfNoOneSourceOrTargetIsRefusedAtValidation() {
        Map.of(
                        "S.order.SrcReadRows", "has no source order; name one, or give its number: 1 orders, 2 status",
                        "S.orders.TgtSuccessRows", "has no target orders",
                        "S.4.TgtSuccessRows", "has no target 4",
                        "S.facts.TgtSuccessRows", "more than one target facts",
                        "S.orders.ErrorMsg", "only the whole session has ErrorMsg")
                .forEach((name, fault) -> assertThatThrownBy(
                                () -> Operator.undisturbed().deploy(SESSION + mail(name)))
                        .hasMessageContaining(fault));
    }

    @Scenario
    void planAndNextStepsSayWhetherSourcesAreReadAgain(Operator operator) {
        operator.deploy("tasks: {s: {INSERT}}");
        operator.work.unreadable.add("s");
        Run run = operator.run();
        assertThat(plan(operator).getReason()).contains("its sources are read again");
        assertThat(NextSteps.afterLocal(run, "pawl run f").toString())
                .contains("sources are read again")
                .doesNotContain("--restart-task");

        operator.work.unreadable.clear();
        operator.breaks("s");
        run = operator.recover(run);
        assertThat(plan(operator).getReason()).contains("are not read again");
        assertThat(plan(operator).getRestartRepeatsList()).containsExactly("facts on db");
        assertThat(NextSteps.afterLocal(run, "pawl run f").toString())
                .contains("pawl run f --recover --restart-task s --force ", "into facts on db");
    }

    @Test
    void restartOfATruncatingLoadIsOfferedWithoutForce() {
        Operator operator = Operator.undisturbed();
        operator.deploy("tasks: {s: {" + Operator.INSERT.replace("facts", "facts, truncate: true") + "}}");
        operator.breaks("s");

        assertThat(NextSteps.afterLocal(operator.run(), "pawl run f").toString())
                .contains("--recover --restart-task s ")
                .doesNotContain("--force");
    }

    private static RecoveryPlan.Step plan(Operator operator) {
        return operator.<RecoveryPlan>call(
                        "PlanRecovery", RecoverRunRequest.newBuilder().setRunId(1))
                .getSteps(0);
    }

    private static String mail(String body) {
        return "  m: {after: w, email: {to: a@example.com, subject: x, body: '"
                + body.replace("S.", "$w.s-partitioned.") + "'}}";
    }

    @Test
    void errorThatAsksForForceGetsItsCommand() {
        Run.Builder run = Run.newBuilder().setId(1).setStatus(FAILED).setRecoverable(true);
        run.addTasksBuilder()
                .setPath("s")
                .setType("session")
                .setStatus(run.getStatus())
                .setError("source a no longer has n. If that is meant, recover with --force once");

        assertThat(NextSteps.afterLocal(run.build(), "pawl run f"))
                .anyMatch(step -> step.startsWith("pawl run f --recover --force "));
    }
}
