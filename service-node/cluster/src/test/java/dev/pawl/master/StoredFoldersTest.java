package dev.pawl.master;

import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.SUCCEEDED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pawl.v1.Run;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A folder that an earlier release stored, and that this one's validation refuses. */
class StoredFoldersTest {
    private static final String FAULT = "wf.yaml:4: values reach a command through its environment";

    private final Operator operator = Operator.undisturbed();

    @Test
    void onlyNewRunsOfTheFaultyWorkflowAreRefused() {
        deploy("");
        operator.breaks("a");
        Run first = operator.run();
        Run second = operator.run();
        operator.fixes("a");

        upgrade();

        assertThatThrownBy(operator::start).hasMessageContaining(FAULT);
        assertThat(operator.run(request -> request.setWorkflow("etl/other")).getStatus())
                .isEqualTo(SUCCEEDED);
        assertThat(operator.run(request -> request.setRecover(true)))
                .extracting(Run::getId, Run::getStatus)
                .containsExactly(second.getId(), SUCCEEDED);
        assertThat(operator.discard(first.getId()).getDiscarded()).isTrue();
        operator.deploy("tasks: {a: {command: mended}}");
        assertThat(operator.run().getStatus()).isEqualTo(SUCCEEDED);
    }

    @Test
    void scheduledStartIsARunThatFailsWithTheFault() {
        deploy("schedule: {every: 1h}");

        upgrade();
        operator.cluster.setClock(operator.cluster.clock().plus(Duration.ofHours(1)));
        operator.idle();

        assertThat(operator.runs()).singleElement().satisfies(run -> {
            assertThat(run.getStatus()).isEqualTo(FAILED);
            assertThat(run.getError()).contains(FAULT);
        });
        assertThat(operator.executed()).isEmpty();
    }

    private void deploy(String key) {
        operator.deploy(
                key + "\nvariables: {N: {}}\ntasks: {a: {command: echo $N}}",
                "workflow: other\ntasks: {b: {command: x}}");
    }

    /** Puts a fault into what is stored, and has a master that has read nothing yet take over. */
    private void upgrade() {
        operator.cluster.world.folders.replaceAll((digest, stored) -> {
            Map<String, String> files = new HashMap<>(stored);
            files.replaceAll((name, text) -> text.replace("$N", "$$N"));
            return files;
        });
        operator.cluster.restartWith(entry -> entry);
    }
}
