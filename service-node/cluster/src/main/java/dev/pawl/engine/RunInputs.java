package dev.pawl.engine;

import dev.pawl.access.SecretValues;
import dev.pawl.api.Refusal;
import dev.pawl.definition.ParameterLines;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.UnusedLines;
import dev.pawl.definition.Variable;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.spi.rows.Value;
import dev.pawl.v1.PlannedValue;
import dev.pawl.v1.Reason;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.wire.Binding;
import dev.pawl.wire.Bindings;
import dev.pawl.wire.Caller;
import dev.pawl.wire.RunState;
import dev.pawl.wire.RunStateOrBuilder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Works out a run's parameters and variables, and refuses those that do not fit. The first source that has a value
 * wins: the request, the parameter file, the saved value, the service's variable, the default.
 *
 * @param confined the request is from a caller who may not deploy the folder
 * @param origins by task and name, where each value came from that was not the run's, the preset's or a saved one
 */
record RunInputs(
        DecisionLog decisions, Deployments.Deployed deployed, boolean confined, Map<List<String>, String> origins) {
    RunInputs(DecisionLog decisions, Deployments.Deployed deployed, boolean confined) {
        this(decisions, deployed, confined, new HashMap<>());
    }

    RunInputs(DecisionLog decisions, Deployments.Deployed deployed, Caller caller) {
        this(decisions, deployed, !new Rights(caller, deployed.folder()).mayDeploy());
    }
    /** @param preset the values of a call, a backfill or an earlier run. They come after the request's. */
    RunState.Builder forStart(
            String instance, Map<String, String> given, Optional<NamedFile> file, boolean fileWins, RunState preset) {
        RunState.Builder run = resolve(instance, given, file, fileWins, preset);
        if (!preset.hasReset()) {
            checkComplete(run);
        }
        lostSecrets(preset, run).findFirst().ifPresent(name -> {
            throw new Refusal(
                    Reason.PARAMETER_MISSING,
                    "the value of the secret " + name + " is not kept; give it again with --param");
        });
        return run;
    }

    /** The values of a start, with those that are missing. */
    List<PlannedValue> plan(StartRunRequest request, Optional<NamedFile> file, RunState preset, List<String> warnings) {
        RunState.Builder run =
                resolve(request.getInstance(), request.getParametersMap(), file, request.hasParameterFile(), preset);
        warnings.addAll(run.getWarningsList());
        RunValues repeated = new RunValues(preset.getParametersList());
        return shown(
                run,
                Stream.concat(missing(run), lostSecrets(preset, run)).toList(),
                value -> !value.getTask().isEmpty()
                                || repeated.find(value.getName()).isPresent()
                        ? "run " + request.getRerunOf()
                        : "the saved value");
    }

    /** The values of a recovery, which may be those that {@link #kept} gave. */
    List<PlannedValue> shown(RunStateOrBuilder run) {
        return shown(run, missing(run).toList(), value -> "run " + run.getId());
    }

    private List<PlannedValue> shown(
            RunStateOrBuilder run, List<String> missing, Function<PlannedValue.Builder, String> otherOrigin) {
        Map<String, RunValues> byTask = new TreeMap<>();
        run.getTaskValuesMap().forEach((task, own) -> byTask.put(task, new RunValues(own.getValuesList())));
        byTask.put("", new RunValues(run.getParametersList()).putAll(run.getVariablesList()));
        List<PlannedValue> shown = new ArrayList<>();
        deployed.workflow()
                .declared()
                .values()
                .forEach(variable -> byTask.forEach((task, values) -> {
                    Optional<Binding> held =
                            values.find(variable.name()).filter(any -> !missing.contains(variable.name()));
                    PlannedValue.Builder value = PlannedValue.newBuilder()
                            .setName(variable.name())
                            .setType(variable.type().key())
                            .setTask(task)
                            .setSecret(variable.secret())
                            .setVariable(!variable.parameter())
                            .setMissing(missing.contains(variable.name()))
                            .setDescription(variable.description());
                    held.ifPresent(any -> value.setOrigin(
                            origins.getOrDefault(List.of(task, variable.name()), otherOrigin.apply(value))));
                    held.filter(binding -> binding.hasText() && !binding.getSecret())
                            .ifPresent(binding -> value.setValue(binding.getText()));
                    if (task.isEmpty() || held.isPresent()) {
                        shown.add(value.build());
                    }
                }));
        return shown;
    }

    private RunState.Builder resolve(
            String instance, Map<String, String> given, Optional<NamedFile> file, boolean fileWins, RunState preset) {
        List<Binding> saved = saved(instance);
        RunState.Builder run = preset.toBuilder()
                .clearParameters()
                .clearTaskValues()
                .addAllSavedAtStart(saved)
                .setInstanceConfined(preset.getInstanceConfined() || (confined && !instance.isEmpty()));
        List<Binding> values = fitted(preset.getParametersList());
        preset.getTaskValuesMap().forEach((path, own) -> {
            List<Binding> fitted = fitted(own.getValuesList());
            noteGiven(run, fitted);
            run.putTaskValues(path, Bindings.newBuilder().addAllValues(fitted).build());
        });
        noteGiven(run, values);
        fill(run, new RunValues(saved).putAll(values), given, file.map(read -> fileWins ? read : read.without(values)));
        return run;
    }

    private static Stream<String> lostSecrets(RunState preset, RunState.Builder run) {
        return preset.getParametersList().stream()
                .filter(secret -> secret.getSecret()
                        && !secret.hasText()
                        && new RunValues(run.getParametersList())
                                .find(secret.getName())
                                .filter(now -> !now.getSecret())
                                .isPresent())
                .map(Binding::getName);
    }

    /** Those that the workflow declares, in its types. A secret that has lost its value is left out. */
    private List<Binding> fitted(List<Binding> values) {
        List<Binding> fitted = new ArrayList<>();
        for (Binding value : values) {
            deployed.workflow().variable(value.getName()).ifPresent(variable -> {
                if (!value.getSecret()) {
                    fitted.add(bind(
                            variable,
                            "",
                            value.getConfined(),
                            () -> RunValues.value(value).to(variable.type())));
                } else if (value.hasText() && !variable.secret()) {
                    throw new Refusal(
                            Reason.BAD_REQUEST,
                            "the value for " + variable.name() + " is secret, so " + deployed.name()
                                    + " must declare it secret too");
                } else if (value.hasText()) {
                    fitted.add(value.toBuilder().setName(variable.name()).build());
                }
            });
        }
        return fitted;
    }

    /** Cannot be refused, whatever has been saved. */
    RunState.Builder defaults() {
        RunState.Builder run = RunState.newBuilder();
        fill(run, new RunValues(List.of()), Map.of(), Optional.empty());
        return run;
    }

    /** The run keeps its values, but for those that the person passes and those that a new definition adds. */
    RunState.Builder kept(
            RunState original, Map<String, String> given, Optional<NamedFile> file, List<Binding> arguments) {
        RunState.Builder run = original.toBuilder().clearParameters().clearVariables();
        fill(
                run,
                new RunValues(original.getParametersList())
                        .putAll(original.getVariablesList())
                        .putAll(fitted(arguments).stream()
                                .filter(each -> !isOfVariable(each))
                                .toList()),
                given,
                file);
        return run;
    }

    /** The persistent variables that an instance's next run starts with. */
    List<Binding> saved(String instance) {
        RunValues saved =
                new RunValues(decisions.state().savedVariables(new State.Instance(deployed.name(), instance)));
        return deployed.workflow().variables().stream()
                .filter(Variable::persistent)
                .map(variable -> saved.find(variable.name())
                        .orElseGet(() ->
                                RunValues.binding(variable.name(), Objects.requireNonNull(variable.defaultValue()))))
                .toList();
    }

    /** Those of the values that a user typed which are of variables. */
    List<Binding> variablesIn(Map<String, String> typed) {
        return typed.entrySet().stream()
                .map(each -> given(each.getKey(), each.getValue()))
                .filter(this::isOfVariable)
                .toList();
    }

    /** A value that a user typed. */
    Binding given(String name, String text) {
        Variable variable = deployed.workflow()
                .variable(name.replaceFirst("^\\$+", ""))
                .orElseThrow(() -> new Refusal(
                        Reason.BAD_REQUEST,
                        deployed.name() + " has no parameter or variable " + name + "; it has "
                                + (deployed.workflow().declared().isEmpty()
                                        ? "none"
                                        : String.join(
                                                ", ",
                                                deployed.workflow().declared().keySet()))));
        EngineLimits.check("the value of " + name, text, Value.MAX_TEXT_LENGTH);
        if (text.indexOf('\0') >= 0) {
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    "the value of " + name + " holds a NUL character, which no command can be given");
        }
        if (variable.secret() && text.equals(SecretValues.HIDDEN)) {
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    name + " is secret, and " + text + " only stands for its value; give the value itself");
        }
        return bind(variable, "", confined, () -> variable.type().parse(text));
    }

    private void fill(RunState.Builder run, RunValues values, Map<String, String> given, Optional<NamedFile> file) {
        WorkflowDefinition workflow = deployed.workflow();
        Services services = decisions.settings().services();
        String service = services.name(run.getService());
        String folder = deployed.folder().getName();
        List<Binding> typed = given.entrySet().stream()
                .map(each -> given(each.getKey(), each.getValue()))
                .toList();
        RunValues overrides = new RunValues(typed);
        if (!overrides.list().containsAll(typed)) {
            throw new Refusal(Reason.BAD_REQUEST, "a name is given two values, in two spellings: " + given.keySet());
        }
        file.ifPresent(read -> {
            new UnusedLines(read.name(), read.content(), folder, workflow)
                            .warnings(
                                    service,
                                    name -> new Deployments(decisions)
                                            .find(name)
                                            .isPresent())
                            .stream()
                            .map(EngineLimits::shorten)
                            .filter(warning -> !run.getWarningsList().contains(warning))
                            .forEach(run::addWarnings);
            List<Binding> ofRun =
                    bind(run, "", read, read.content().forWorkflow(service, folder, workflow.name()), overrides);
            values.putAll(ofRun);
            noteGiven(run, ofRun);
            for (TaskDefinition task : workflow.allTasks()) {
                List<Binding> own = bind(
                        run,
                        task.path(),
                        read,
                        read.content().forTask(folder, workflow.name(), task.path()),
                        overrides);
                if (!own.isEmpty()) {
                    noteGiven(run, own);
                    run.putTaskValues(
                            task.path(), Bindings.newBuilder().addAllValues(own).build());
                }
            }
        });
        values.putAll(typed);
        typed.forEach(each -> origins.put(List.of("", each.getName()), "the request"));
        noteGiven(run, typed);
        Map.copyOf(run.getTaskValuesMap())
                .forEach((path, own) -> run.putTaskValues(
                        path,
                        Bindings.newBuilder()
                                .addAllValues(own.getValuesList().stream()
                                        .filter(each ->
                                                overrides.find(each.getName()).isEmpty())
                                        .toList())
                                .build()));
        declare(run, values);
    }

    /** Gives each declared name its value from these, or else from the service or its default. */
    private void declare(RunState.Builder run, RunValues values) {
        Services services = decisions.settings().services();
        for (Variable variable : deployed.workflow().declared().values()) {
            values.find(variable.name())
                    .map(held -> held.getSecret()
                            ? held
                            : bind(
                                    variable,
                                    "its earlier value: ",
                                    held.getConfined(),
                                    () -> RunValues.value(held).to(variable.type())))
                    .or(() -> services.variable(run.getService(), variable.name())
                            .filter(text -> variable.parameter() && !variable.secret())
                            .flatMap(text -> ofService(variable, text))
                            .map(value -> from("the service " + services.name(run.getService()), "", value)))
                    .or(() -> Optional.ofNullable(variable.defaultValue())
                            .map(value -> from("the default", "", RunValues.binding(variable.name(), value))))
                    .ifPresent(variable.parameter() ? run::addParameters : run::addVariables);
        }
    }

    private Binding from(String origin, String task, Binding value) {
        origins.put(List.of(task, value.getName()), origin);
        return value;
    }

    /** Empty if it is not of the type, since a schedule's run cannot be refused here. */
    private static Optional<Binding> ofService(Variable variable, String text) {
        try {
            return Optional.of(
                    RunValues.binding(variable.name(), variable.type().parse(text)));
        } catch (ExpressionException e) {
            return Optional.empty();
        }
    }

    private boolean isOfVariable(Binding value) {
        return deployed.workflow()
                .variable(value.getName())
                .filter(Variable::parameter)
                .isEmpty();
    }

    private void noteGiven(RunState.Builder run, List<Binding> values) {
        values.stream()
                .filter(this::isOfVariable)
                .filter(each -> !run.getGivenList().contains(each))
                .forEach(run::addGiven);
    }

    /** A file serves many workflows, so names that this one does not declare are no error. */
    private List<Binding> bind(
            RunState.Builder run,
            String task,
            NamedFile file,
            Map<String, ParameterLines.Entry> entries,
            RunValues overrides) {
        return entries.values().stream()
                .filter(entry -> overrides.find(entry.name()).isEmpty()
                        && new RunValues(file.overruled()).find(entry.name()).isEmpty())
                .flatMap(entry -> deployed.workflow().variable(entry.name()).stream()
                        .map(variable -> bind(
                                variable,
                                file.name() + ":" + entry.line() + ": ",
                                file.confined(),
                                () -> new ParameterLines.Entry(
                                                entry.name(),
                                                decisions.settings().services().expand(run.getService(), entry.text()),
                                                entry.line())
                                        .as(variable.type())))
                        .map(value -> from(file.name() + ":" + entry.line(), task, value)))
                .toList();
    }

    private Binding bind(Variable variable, String where, boolean fromOutside, Supplier<Value> source) {
        try {
            Value value = source.get();
            Binding binding = RunValues.confined(
                    RunValues.binding(variable.name(), value), fromOutside && !value.equals(variable.defaultValue()));
            return variable.secret() ? decisions.settings().secrets().encrypt(binding) : binding;
        } catch (ExpressionException e) {
            String why = variable.secret()
                    ? "its value is not of type " + variable.type().key()
                    : e.getMessage();
            throw new Refusal(Reason.BAD_REQUEST, variable.name() + ": " + where + why);
        }
    }

    private Stream<String> missing(RunStateOrBuilder run) {
        RunValues known = new RunValues(run.getParametersList());
        run.getTaskValuesMap().values().forEach(own -> known.putAll(own.getValuesList()));
        return deployed.workflow().parameters().stream()
                .map(Variable::name)
                .filter(name -> known.find(name).isEmpty());
    }

    void checkComplete(RunStateOrBuilder run) {
        List<String> missing = missing(run).toList();
        if (!missing.isEmpty()) {
            throw new Refusal(
                    Reason.PARAMETER_MISSING,
                    deployed.name() + " needs a value for " + String.join(", ", missing) + "; give it with --param "
                            + missing.get(0) + "=VALUE, or in a parameter file"
                            + run.getWarningsList().stream()
                                    .map("\nWarning: "::concat)
                                    .collect(Collectors.joining()));
        }
    }
}
