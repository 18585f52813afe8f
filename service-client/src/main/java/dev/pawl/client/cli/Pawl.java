package dev.pawl.client.cli;

import dev.pawl.api.Refusal;
import dev.pawl.client.Json;
import dev.pawl.client.PawlClient;
import dev.pawl.client.Unreachable;
import dev.pawl.v1.Reason;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileSystemException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CancellationException;
import picocli.AutoComplete;
import picocli.CommandLine;

/** The entry to {@code pawl}. Only the command that was named is built, as building all takes longer than a call. */
public final class Pawl {
    /** The exit code when all went well; when waiting, the run succeeded. */
    public static final int DONE = 0;

    /** The run ended otherwise, or is suspended. */
    public static final int NOT_SUCCEEDED = 1;

    /** Bad usage, a bad definition or a refused request. */
    public static final int REFUSED = 2;

    /** The cluster cannot be reached, or does not let this user in. */
    public static final int NO_ACCESS = 3;

    private static final List<String> LEADING_OPTIONS = List.of("--profile", "--address", "--timeout");

    private Pawl() {}

    public static void main(String[] arguments) {
        System.exit(execute(arguments, Map.of()));
    }

    /**
     * Runs one command, reports its failure, and gives the exit code.
     *
     * @param nodeCommands picocli classes by name, beside the remote commands
     */
    public static int execute(String[] arguments, Map<String, Class<?>> nodeCommands) {
        Map<String, Class<?>> commands = new LinkedHashMap<>(Catalogue.remoteCommands());
        commands.putAll(nodeCommands);
        List<String> words = new ArrayList<>(List.of(arguments));
        if (words.indexOf("help") == 0) {
            words.remove(0);
            words.add("--help");
        }
        int position = commandPosition(words);
        String name = position < words.size() ? words.remove(position) : "";
        Class<?> command = commands.get(name);
        if (command != null) {
            return run(parser("pawl " + name, command), words);
        }
        switch (name) {
            case "--help", "-h" -> System.out.print(Catalogue.help());
            case "--version", "-V", "version" -> System.out.println("Pawl " + PawlClient.version());
            case "completion" -> System.out.print(completion(commands));
            default -> {
                System.err.print(name.isEmpty() ? Catalogue.help() : Catalogue.unknown(name));
                return REFUSED;
            }
        }
        return DONE;
    }

    /** The options of the connection may also come before the command. */
    private static int commandPosition(List<String> words) {
        int position = 0;
        while (position < words.size()) {
            String word = words.get(position);
            if (!word.equals("--json") && !LEADING_OPTIONS.contains(word.split("=", 2)[0])) {
                break;
            }
            position += LEADING_OPTIONS.contains(word) ? 2 : 1;
        }
        return position;
    }

    private static CommandLine parser(String name, Class<?> command) {
        // Picocli would otherwise look for converters of SQL and time types by reflection.
        System.setProperty("picocli.converters.excludes", "java.sql.*");
        // Its warnings quote values, which may be secret.
        CommandLine.tracer().setLevel(CommandLine.TraceLevel.OFF);
        CommandLine line = new CommandLine(command).setCommandName(name);
        addHelp(line);
        return line.setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setUsageHelpWidth(100);
    }

    private static void addHelp(CommandLine line) {
        CommandLine.Model.CommandSpec spec = line.getCommandSpec();
        spec.usageMessage().sortOptions(false).abbreviateSynopsis(true).longOptionsMaxWidth(28);
        if (spec.findOption("--help") == null) {
            spec.addOption(CommandLine.Model.OptionSpec.builder("-h", "--help")
                    .usageHelp(true)
                    .description("Show this help.")
                    .build());
        }
        line.getSubcommands().values().forEach(Pawl::addHelp);
    }

    private static int run(CommandLine line, List<String> words) {
        boolean json = words.contains("--json");
        return line.setParameterExceptionHandler((problem, all) -> {
                    String command = problem.getCommandLine().getCommandSpec().qualifiedName();
                    String message = problem.getMessage() + "; see " + command + " --help";
                    return report(new Refusal(Reason.BAD_REQUEST, message), json);
                })
                .setExecutionExceptionHandler((failure, failed, parsed) -> report(failure, json))
                .execute(words.toArray(new String[0]));
    }

    /** Tells the user of a failure, and gives its exit code. Only a fault in Pawl itself shows a stack trace. */
    public static int report(Exception failure, boolean json) {
        Refusal refusal = asRefusal(failure);
        boolean unreachable = failure instanceof Unreachable;
        System.err.println("pawl: " + refusal.getMessage());
        if (json) {
            System.out.println(
                    Json.error(unreachable ? "UNAVAILABLE" : refusal.reason().name(), refusal.getMessage()));
        }
        boolean barred = refusal.reason() == Reason.UNAUTHENTICATED || refusal.reason() == Reason.NOT_PERMITTED;
        return unreachable || barred ? NO_ACCESS : REFUSED;
    }

    private static Refusal asRefusal(Exception failure) {
        Throwable cause = failure instanceof UncheckedIOException unchecked ? unchecked.getCause() : failure;
        if (cause instanceof Refusal refusal) {
            return refusal;
        }
        if (cause instanceof FileSystemException file && file.getReason() == null) {
            // The message is a bare path, and the class's name is all there is to say why.
            String why =
                    file.getClass().getSimpleName().replace("Exception", "").replaceAll("(?<=.)(?=[A-Z])", " ");
            return new Refusal(Reason.BAD_REQUEST, file.getMessage() + ": " + why.toLowerCase(Locale.ROOT));
        }
        if (cause instanceof IOException || cause instanceof Unreachable || cause instanceof CancellationException) {
            return new Refusal(Reason.BAD_REQUEST, String.valueOf(cause.getMessage()));
        }
        failure.printStackTrace();
        return new Refusal(Reason.INTERNAL_FAULT, "a fault in Pawl: " + failure);
    }

    private static String completion(Map<String, Class<?>> commands) {
        CommandLine root =
                new CommandLine(CommandLine.Model.CommandSpec.create().name("pawl"));
        commands.forEach((name, command) -> root.addSubcommand(name, parser(name, command)));
        return AutoComplete.bash("pawl", root);
    }
}
