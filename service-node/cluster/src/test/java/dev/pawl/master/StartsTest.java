package dev.pawl.master;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pawl.v1.DeployRequest;
import dev.pawl.v1.Run;
import dev.pawl.v1.SetVariablesRequest;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.v1.Variables;
import dev.pawl.wire.Caller;
import dev.pawl.wire.Dispatch;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Who may start what and with which values, and what is saved for the next run. */
class StartsTest {
    @Scenario
    void concurrencyIsRefusedNamingTheRunInTheWay(Operator operator) {
        operator.holds("a");
        operator.deploy("tasks: {a: {command: x}}");
        operator.start();
        assertThatThrownBy(() -> operator.start(request -> request.setInstance("east")))
                .hasMessageContaining("its run 1 is RUNNING");
        operator.deploy("concurrent: by-instance\ntasks: {a: {command: x}}");
        operator.start(request -> request.setInstance("east"));
        assertThatThrownBy(() -> operator.start(request -> request.setInstance("east")))
                .hasMessageContaining("its run 2 is RUNNING");
        operator.deploy("concurrent: true\ntasks: {a: {command: x}}");
        operator.start(request -> request.setInstance("east"));
        operator.idle();
        assertThat(operator.work.begun)
                .extracting(Dispatch::getInstance)
                .containsExactlyInAnyOrder("", "east", "east#3");
    }

    @Scenario
    void persistentVariablesAreSavedForEachInstanceOnSuccess(Operator operator) {
        operator.deploy("""
                variables:
                  MARK: {type: integer, default: 0, persistent: true}
                  KEY: {type: integer, default: 0, persistent: task}
                tasks: {next: {assign: {MARK: $$MARK + 1, KEY: $$KEY + 1}}, a: {after: [next], command: x}}
                """);
        operator.run();
        operator.breaks("a");
        operator.run();
        operator.fixes("a");
        operator.run();
        operator.run(request -> request.setInstance("other"));
        assertThat(operator.valuesGiven("a", "MARK")).containsExactly("1", "2", "2", "1");
        assertThat(operator.valuesGiven("a", "KEY")).containsExactly("1", "2", "3", "1");

        Variables set = operator.call(
                "SetVariables",
                SetVariablesRequest.newBuilder()
                        .setWorkflow(Operator.WORKFLOW)
                        .setRequestId(operator.newId())
                        .putValues("mark", "40"));
        assertThat(set.getValuesMap()).isEqualTo(Map.of("MARK", "40", "KEY", "3"));
        assertThat(operator.run().getVariablesMap()).containsEntry("MARK", "41");
    }

    @Scenario
    void requestBeatsTheNarrowestHeadingWhichBeatsTheDefault(Operator operator) {
        operator.deploy("""
                parameters: {A: {type: string, default: default}, B: {type: string}, C: {type: string}}
                tasks: {s: {command: x}, t: {after: [s], command: x}}
                """);
        operator.writeFile(
                "p.txt", "[Global]\n$$B=global\n$$C=global\n$$OTHER=1\n[etl.WF:wf.ST:s]\n$$B=own\n$$C=own\n");
        operator.run(request ->
                request.putParameters("C", "typed").getParameterFileBuilder().setPath("p.txt"));
        assertThat(Stream.of("A", "B", "C").flatMap(name -> operator.valuesGiven("s", name).stream()))
                .containsExactly("default", "own", "typed");
        assertThat(operator.valuesGiven("t", "B")).containsExactly("global");
    }

    @Test
    void badInputsAreRefusedAndStartNothing() {
        Operator operator = Operator.undisturbed();
        operator.deploy("parameters: {DAY: {type: date}}\ntasks: {a: {command: x}}");
        operator.writeFile("p.txt", "[Global]\n$$DAY=soon\n");
        assertThatThrownBy(operator::start).hasMessageContaining("--param DAY=VALUE");
        assertThatThrownBy(() -> operator.start(request -> request.putParameters("DAY", "3 May")))
                .hasMessageContaining("is not a date");
        assertThatThrownBy(() -> operator.start(request -> request.putParameters("DAI", "x")))
                .hasMessageContaining("it has DAY");
        assertThatThrownBy(() -> operator.start(
                        request -> request.getParameterFileBuilder().setPath("p.txt")))
                .hasMessageContaining("/shared/p.txt:2");
        assertThatThrownBy(() -> operator.start(
                        request -> request.getParameterFileBuilder().setPath("none")))
                .hasMessageContaining("does not exist");
        assertThatThrownBy(() -> operator.start(request -> request.setWorkflow("etl/other")))
                .hasMessageContaining("no workflow etl/other");
        assertThatThrownBy(() -> operator.start(request -> request.setInstance("x".repeat(241))))
                .hasMessageContaining("the limit is 240");
        assertThatThrownBy(() -> operator.status(7)).hasMessageContaining("there is no run 7");
        assertThat(operator.runs()).isEmpty();
    }

    @Test
    void callerIsHeldToItsFoldersInMemoryAndInTheHistory() {
        Operator operator = Operator.undisturbed();
        operator.deploy("tasks: {a: {command: x}}");
        long archived = operator.run().getId();
        operator.idle();
        operator.holds("a");
        long live = operator.start();
        operator.caller =
                Caller.newBuilder().setUser("sales").addFolders("sales").build();
        assertThat(operator.runs()).isEmpty();
        for (long id : List.of(archived, live)) {
            assertThatThrownBy(() -> operator.status(id)).hasMessageContaining("lacks the role");
            assertThatThrownBy(() -> operator.await(id)).hasMessageContaining("lacks the role");
            assertThatThrownBy(() -> operator.abort(id)).hasMessageContaining("lacks the role");
        }
        assertThatThrownBy(operator::start).hasMessageContaining("lacks the role");
    }

    @Test
    void deploymentIsRefusedWhenANodeCannotSeeTheWorkDirectory() {
        Operator operator = Operator.undisturbed();
        operator.idle();
        DeployRequest.Builder request = DeployRequest.newBuilder()
                .setFolder("etl")
                .setWorkDir("/local")
                .putFiles("wf.yaml", "workflow: wf\ntasks: {a: {command: x}}");
        assertThatThrownBy(() -> operator.call("Deploy", request))
                .hasMessageContaining("cannot be seen from node1, node2, node3");
    }

    @Scenario
    void callIsKeptUntilItsClientSaysThatItIsOverAndALateCopyStartsNothing(Operator operator) {
        operator.deploy("concurrent: true\ntasks: {a: {command: x}}");
        long first = operator.start(call(0, 0));
        long second = operator.start(call(1, 0));
        assertThat(operator.start(call(0, 0))).isEqualTo(first);

        long third = operator.start(call(2, 1));

        assertThat(operator.start(call(1, 0))).isEqualTo(second);
        assertThatThrownBy(() -> operator.start(call(0, 0))).hasMessageContaining("call 0 is over");
        assertThat(List.of(second, third, operator.start(call(3, 3)))).containsExactly(first + 1, first + 2, first + 3);
    }

    private static Consumer<StartRunRequest.Builder> call(long number, long overBelow) {
        return request ->
                request.getCallBuilder().setClient("one").setNumber(number).setOverBelow(overBelow);
    }

    @Test
    @Tag("long")
    void startPastTheLimitOfOpenRunsIsRefused() {
        Operator operator = Operator.undisturbed();
        operator.deploy("concurrent: true\ntasks: {a: {timer: {delay: 1h}}}");
        StartRunRequest start =
                StartRunRequest.newBuilder().setWorkflow(Operator.WORKFLOW).build();
        List<CompletableFuture<Run>> starts = Stream.generate(
                        () -> operator.cluster.<Run>send(Operator.ADMINISTRATOR, "StartRun", start))
                .limit(100_000)
                .toList();
        operator.cluster.until("every start is answered", () -> starts.stream().allMatch(CompletableFuture::isDone));

        assertThatThrownBy(operator::start).hasMessageContaining("100000 runs are open");
    }
}
