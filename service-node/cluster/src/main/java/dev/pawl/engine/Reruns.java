package dev.pawl.engine;

import com.google.protobuf.util.Timestamps;
import dev.pawl.api.Refusal;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import dev.pawl.v1.Reason;
import dev.pawl.v1.Run;
import dev.pawl.v1.RunInput;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.wire.Binding;
import dev.pawl.wire.Bindings;
import dev.pawl.wire.RunState;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;

/** What a run shows of its values, so that a new one can be started with them, also from the history. */
public final class Reruns {
    private Reruns() {}

    /** The request with what it leaves to the earlier run. */
    public static StartRunRequest request(StartRunRequest asked, Run earlier) {
        if (!asked.getWorkflow().isEmpty() && !asked.getWorkflow().equals(earlier.getWorkflow())) {
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    "run " + earlier.getId() + " is of " + earlier.getWorkflow() + ", not of " + asked.getWorkflow());
        }
        StartRunRequest.Builder request = StartRunRequest.newBuilder()
                .setWorkflow(earlier.getWorkflow())
                .setInstance(earlier.getInstance())
                .setRunDate(earlier.getRunDate())
                .setOsProfile(earlier.getOsProfile())
                .setService(earlier.getService());
        if (asked.getFromTask().isEmpty() && asked.getOnlyTask().isEmpty()) {
            request.setFromTask(earlier.getFromTask()).setOnlyTask(earlier.getOnlyTask());
        }
        return request.mergeFrom(asked).build();
    }

    static boolean hasSecrets(Run earlier) {
        return earlier.getInputsList().stream().anyMatch(RunInput::getSecret);
    }

    /** Its parameters, and the variables that it was given for all its tasks. */
    static List<Binding> ofRun(RunState run) {
        List<Binding> ofTasks = run.getTaskValuesMap().values().stream()
                .flatMap(own -> own.getValuesList().stream())
                .toList();
        return new RunValues(run.getParametersList())
                .putAll(run.getGivenList().stream()
                        .filter(each -> !ofTasks.contains(each))
                        .toList())
                .list();
    }

    static List<RunInput> inputs(RunState run) {
        List<RunInput> inputs = new ArrayList<>();
        ofRun(run).forEach(each -> inputs.add(input("", each)));
        new TreeMap<>(run.getTaskValuesMap())
                .forEach((task, own) -> own.getValuesList().forEach(each -> inputs.add(input(task, each))));
        return inputs;
    }

    /** @param confined whether values are, of a run that release 0.1.0 finished */
    static RunState preset(Run earlier, StartRunRequest request, ZoneId zone, boolean confined) {
        RunState.Builder preset = RunState.newBuilder().setLeavesMarks(earlier.getBackfill() != 0);
        if (earlier.getRunDate().isEmpty()) {
            preset.setRunDate(RunDates.dayOf(Timestamps.toMillis(earlier.getStartTime()), zone)
                    .toString());
            earlier.getParametersMap()
                    .forEach((name, text) -> preset.addParameters(
                            RunValues.confined(RunValues.binding(name, Value.of(text)), confined)));
        } else if (earlier.hasFireTime() && earlier.getRunDate().equals(request.getRunDate())) {
            preset.setFireMillis(Timestamps.toMillis(earlier.getFireTime()));
        }
        for (RunInput input : earlier.getInputsList()) {
            Binding.Builder value = Binding.newBuilder()
                    .setName(input.getName())
                    .setType(ValueType.STRING.key())
                    .setSecret(input.getSecret())
                    .setConfined(input.getConfined());
            if (input.hasValue()) {
                value.setText(input.getValue());
            }
            if (input.getTask().isEmpty()) {
                preset.addParameters(value);
            } else {
                preset.putTaskValues(
                        input.getTask(),
                        preset.getTaskValuesOrDefault(input.getTask(), Bindings.getDefaultInstance()).toBuilder()
                                .addValues(value)
                                .build());
            }
        }
        return preset.build();
    }

    private static RunInput input(String task, Binding value) {
        RunInput.Builder input = RunInput.newBuilder()
                .setName(value.getName())
                .setTask(task)
                .setSecret(value.getSecret())
                .setConfined(value.getConfined());
        return (value.hasText() && !value.getSecret() ? input.setValue(value.getText()) : input).build();
    }
}
