package dev.pawl.definition;

import dev.pawl.spi.Endpoint;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Where a folder says that its passwords are.
 *
 * @param variables of the nodes' environment
 * @param files absolute paths. The script of a {@code password-command} counts, since it may hold the vault's token.
 */
public record Credentials(Set<String> variables, Set<String> files) {
    public static Credentials of(Folder folder, String workDirectory) {
        Stream<String> variables = Stream.concat(
                folder.connections().values().stream().map(Endpoint::passwordEnv),
                folder.workflows().values().stream()
                        .flatMap(workflow -> workflow.notifications().stream())
                        .flatMap(notification -> Stream.ofNullable(notification.webhook()))
                        .map(Notification.Webhook::urlEnv));
        Stream<String> files = folder.connections().values().stream()
                .flatMap(connection -> Stream.concat(
                        Stream.ofNullable(connection.passwordFile()),
                        Stream.ofNullable(connection.passwordCommand())
                                .flatMap(command -> Stream.of(command.strip().split("\\s+", 2)[0]))
                                .filter(program -> program.contains("/"))))
                .filter(file -> file.indexOf(0) < 0)
                .map(file -> file.startsWith("/") ? file : workDirectory + "/" + file);
        return new Credentials(sorted(variables.filter(Objects::nonNull)), sorted(files));
    }

    private static Set<String> sorted(Stream<String> names) {
        return names.collect(Collectors.toCollection(TreeSet::new));
    }
}
