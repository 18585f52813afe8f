package dev.pawl.client.cli;

import dev.pawl.api.Grants;
import dev.pawl.api.Refusal;
import dev.pawl.client.PawlClient;
import dev.pawl.v1.CreateUserRequest;
import dev.pawl.v1.DeleteUserRequest;
import dev.pawl.v1.Grant;
import dev.pawl.v1.ListUsersResponse;
import dev.pawl.v1.Reason;
import dev.pawl.v1.SetPasswordRequest;
import dev.pawl.v1.UpdateUserRequest;
import dev.pawl.v1.User;
import java.io.BufferedReader;
import java.io.Console;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = {
            "Manage users. A ROLE is viewer, operator, developer or admin, and each may do"
                    + " all that those before it may.",
            "It holds in every folder, or in one when it is written ROLE:FOLDER."
        },
        subcommands = {
            UserCommand.ListAll.class,
            UserCommand.Me.class,
            UserCommand.Add.class,
            UserCommand.Give.class,
            UserCommand.Take.class,
            UserCommand.ChangePassword.class,
            UserCommand.Remove.class
        })
final class UserCommand {
    private UserCommand() {}

    private static String table(List<User> users) {
        Table table = new Table("USER", "ROLES", "OS PROFILES");
        for (User user : users) {
            String roles = user.getGrantsList().stream()
                    .map(grant -> grant.getRole().name().toLowerCase(Locale.ROOT)
                            + (grant.getFolder().isEmpty() ? "" : ":" + grant.getFolder()))
                    .collect(Collectors.joining(" "));
            table.add(user.getName(), roles.isEmpty() ? "none" : roles, String.join(" ", user.getOsProfilesList()));
        }
        return table.toString();
    }

    /** Never an option, which other users of the machine could read in the list of processes. */
    private static String readPassword() throws IOException {
        Console console = System.console();
        String password;
        if (console == null) {
            password = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8)).readLine();
        } else {
            char[] typed = console.readPassword("New password: ");
            if (typed != null && !Arrays.equals(typed, console.readPassword("The same again: "))) {
                throw new Refusal(Reason.BAD_REQUEST, "the two passwords differ");
            }
            password = typed == null ? null : new String(typed);
        }
        if (password == null || password.isEmpty()) {
            throw new Refusal(Reason.BAD_REQUEST, "no password was given; type it, or pipe it to standard input");
        }
        return password;
    }

    /** A command whose answer is one user. */
    abstract static class OfUser extends RemoteCommand {
        abstract User call(PawlClient client) throws IOException;

        @Override
        int run(PawlClient client) throws IOException {
            User user = call(client);
            return show(user, () -> table(List.of(user)));
        }
    }

    /** A command that names a user and some rights. */
    abstract static class WithRights extends OfUser {
        @Parameters(index = "0", paramLabel = "USER")
        String name = "";

        @Parameters(index = "1..*", paramLabel = "ROLE[:FOLDER]")
        private List<String> roles = new ArrayList<>();

        @Option(
                names = "--os-profile",
                paramLabel = "NAME",
                description = "An operating system user that this user's runs may ask for.")
        List<String> osProfiles = new ArrayList<>();

        List<Grant> grants() {
            return roles.stream().map(Grants::parse).toList();
        }
    }

    @Command(name = "list", description = "List the users.")
    static final class ListAll extends RemoteCommand {
        @Override
        int run(PawlClient client) {
            ListUsersResponse users = client.listUsers();
            return show(users, () -> table(users.getUsersList()));
        }
    }

    @Command(name = "whoami", description = "Show who the profile logs in as.")
    static final class Me extends OfUser {
        @Override
        User call(PawlClient client) {
            return client.whoAmI();
        }
    }

    @Command(name = "add", description = "Make a user. The password is asked for, or read from standard input.")
    static final class Add extends WithRights {
        @Option(names = "--no-password", description = "The user logs in with tokens alone.")
        private boolean noPassword;

        @Override
        User call(PawlClient client) throws IOException {
            return client.createUser(CreateUserRequest.newBuilder()
                    .setUser(User.newBuilder()
                            .setName(name)
                            .addAllGrants(grants())
                            .addAllOsProfiles(osProfiles))
                    .setPassword(noPassword ? "" : readPassword())
                    .build());
        }
    }

    @Command(name = "grant", description = "Give roles or OS profiles. A role replaces the user's role in its folder.")
    static final class Give extends WithRights {
        @Override
        User call(PawlClient client) {
            return client.updateUser(UpdateUserRequest.newBuilder()
                    .setName(name)
                    .addAllGrant(grants())
                    .addAllAllowOsProfiles(osProfiles)
                    .build());
        }
    }

    @Command(name = "revoke", description = "Take roles or OS profiles away.")
    static final class Take extends WithRights {
        @Override
        User call(PawlClient client) {
            return client.updateUser(UpdateUserRequest.newBuilder()
                    .setName(name)
                    .addAllRevoke(grants())
                    .addAllDenyOsProfiles(osProfiles)
                    .build());
        }
    }

    @Command(name = "password", description = "Set a password. It is asked for, or read from standard input.")
    static final class ChangePassword extends OfUser {
        @Parameters(arity = "0..1", paramLabel = "USER", description = "Default: you.")
        private String name = "";

        @Override
        User call(PawlClient client) throws IOException {
            return client.setPassword(SetPasswordRequest.newBuilder()
                    .setUser(name)
                    .setPassword(readPassword())
                    .build());
        }
    }

    @Command(name = "remove", description = "Delete a user, with their tokens.")
    static final class Remove extends RemoteCommand {
        @Parameters(paramLabel = "USER")
        private String name = "";

        @Override
        int run(PawlClient client) {
            User user = client.deleteUser(
                    DeleteUserRequest.newBuilder().setName(name).build());
            return show(user, () -> "Removed " + user.getName() + ".");
        }
    }
}
