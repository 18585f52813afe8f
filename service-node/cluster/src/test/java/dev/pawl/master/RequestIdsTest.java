package dev.pawl.master;

import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.SUCCEEDED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pawl.v1.EndRunRequest;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.wire.Entry;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** A request id that is sent again gives its run only if it asks for the same. */
class RequestIdsTest {
    private static final String WORKFLOW = """
            parameters: {DAY: {type: date}, REGION: {default: EU}}
            tasks: {a: {command: x}, b: {after: a, command: y}}
            """;

    @Scenario
    void otherValuesOrAnotherStartTaskAreRefusedByName(Operator operator) {
        operator.deploy(WORKFLOW);
        long id = operator.run(job("2027-01-01")).getId();
        operator.idle();

        assertThatThrownBy(() -> operator.start(job("2027-01-02")))
                .hasMessageContainingAll("run 1", "DAY was \"2027-01-01\", and is now \"2027-01-02\"");
        assertThatThrownBy(() -> operator.start(job("2027-01-02").andThen(request -> request.setRecover(true))))
                .hasMessageContaining("DAY was");
        assertThatThrownBy(() -> operator.start(job("2027-01-01").andThen(each -> each.putParameters("REGION", "US"))))
                .hasMessageContaining("REGION was \"EU\"");
        assertThatThrownBy(() -> operator.start(job("2027-01-01").andThen(request -> request.setFromTask("b"))))
                .hasMessageContaining("--from was not given");
        assertThat(operator.start(job("2027-01-01").andThen(request -> request.putParameters("$$region", "EU"))))
                .isEqualTo(id);
        assertThat(operator.start(request -> request.setRequestId("job"))).isEqualTo(id);
        assertThat(operator.executed()).containsExactly("a", "b");
    }

    @Scenario
    void parameterFileCountsByItsValues(Operator operator) {
        operator.deploy(WORKFLOW);
        operator.writeFile("p", "$$DAY=01/01/2027\n");
        long id = operator.run(file("p")).getId();

        operator.writeFile("q", "$$OTHERS=1\n$$DAY=2027-01-01\n");
        assertThat(operator.start(file("q"))).isEqualTo(id);
        assertThat(operator.start(job("2027-01-01"))).isEqualTo(id);
        operator.writeFile("p", "$$DAY=01/02/2027\n");
        assertThatThrownBy(() -> operator.start(file("p"))).hasMessageContaining("is now \"2027-01-02\"");
        operator.writeFile("p", "$$DAY=01/01/2027\n[b]\n$$REGION=US\n");
        assertThatThrownBy(() -> operator.start(file("p"))).hasMessageContaining("single tasks");
        operator.cluster.world.files.clear();
        assertThat(operator.start(file("p"))).isEqualTo(id);
        assertThatThrownBy(() -> operator.start(file("r"))).hasMessageContaining("the parameter file was \"p\"");
    }

    @Scenario
    void recoveryTakesOtherValuesAndThenEitherRequestReportsItsSuccess(Operator operator) {
        operator.deploy(WORKFLOW);
        operator.breaks("b");
        assertThat(operator.run(job("2027-01-01")).getStatus()).isEqualTo(FAILED);
        operator.fixes("b");
        assertThatThrownBy(() -> operator.start(job("2027-01-02"))).hasMessageContaining("DAY was");
        assertThat(operator.start(job("2027-01-02").andThen(request -> request.setToRecover(true))))
                .isEqualTo(1);

        assertThat(operator.run(job("2027-01-02").andThen(request -> request.setRecover(true)))
                        .getStatus())
                .isEqualTo(SUCCEEDED);

        assertThat(operator.valuesGiven("b", "DAY")).containsExactly("2027-01-01", "2027-01-02");
        assertThat(operator.start(job("2027-01-01"))).isEqualTo(1);
        assertThat(operator.start(job("2027-01-02"))).isEqualTo(1);
        assertThatThrownBy(() -> operator.start(job("2027-01-03"))).hasMessageContaining("DAY was");
    }

    @Test
    void idThatWasStoredWithoutItsRequestIsHeldAgainstItsRun() {
        Operator operator = Operator.undisturbed();
        operator.deploy(WORKFLOW);
        operator.run(job("2027-01-01"));
        operator.idle();
        operator.cluster.restartWith(entry -> entry.hasRequest()
                ? Entry.newBuilder()
                        .setRequest(entry.getRequest().toBuilder().clearAsked())
                        .build()
                : entry);

        assertThat(operator.start(job("2027-01-01"))).isEqualTo(1);
        assertThatThrownBy(() -> operator.start(job("2027-01-02"))).hasMessageContaining("DAY was");
    }

    @Test
    void idOfOneStopDoesNotAnswerAnother() {
        Operator operator = Operator.undisturbed();
        operator.deploy("concurrent: true\ntasks: {a: {timer: {delay: 1h}}}");
        EndRunRequest.Builder stop = EndRunRequest.newBuilder().setRequestId("stop");
        operator.call("StopRun", stop.setRunId(operator.start()));
        operator.call("StopRun", stop);

        assertThatThrownBy(() -> operator.call("StopRun", stop.setRunId(operator.start())))
                .hasMessageContaining("was used for another");
    }

    private static Consumer<StartRunRequest.Builder> job(String day) {
        return request -> request.setRequestId("job").putParameters("DAY", day);
    }

    private static Consumer<StartRunRequest.Builder> file(String path) {
        return request -> request.setRequestId("job").getParameterFileBuilder().setPath(path);
    }
}
