package dev.pawl.client.cli;

import dev.pawl.client.PawlClient;
import dev.pawl.v1.CreateTokenRequest;
import dev.pawl.v1.ListTokensRequest;
import dev.pawl.v1.ListTokensResponse;
import dev.pawl.v1.RevokeTokenRequest;
import dev.pawl.v1.Token;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = "Manage API tokens. A token acts as its user, and can stand wherever that user's password can.",
        subcommands = {TokenCommand.Create.class, TokenCommand.ListAll.class, TokenCommand.Revoke.class})
final class TokenCommand {
    private TokenCommand() {}

    /** A command about one user's tokens. */
    abstract static class OfUser extends RemoteCommand {
        @Option(names = "--user", paramLabel = "USER", description = "Default: you.")
        String user = "";
    }

    @Command(name = "create", description = "Make a token, and print it. It cannot be shown again.")
    static final class Create extends OfUser {
        @Parameters(paramLabel = "NAME", description = "What it is for.")
        private String name = "";

        @Option(names = "--expires", paramLabel = "TIME", description = "Such as 90d. Default: never.")
        private @Nullable String expires;

        @Override
        int run(PawlClient client) {
            long seconds =
                    expires == null ? 0 : Math.max(1, Times.duration(expires).toSeconds());
            Token token = client.createToken(CreateTokenRequest.newBuilder()
                    .setUser(user)
                    .setName(name)
                    .setLifetimeSeconds((int) Math.min(seconds, Integer.MAX_VALUE))
                    .build());
            return show(token, token::getSecret);
        }
    }

    @Command(name = "list", description = "List tokens.")
    static final class ListAll extends OfUser {
        @Override
        int run(PawlClient client) {
            ListTokensResponse tokens = client.listTokens(
                    ListTokensRequest.newBuilder().setUser(user).build());
            Table table = new Table("TOKEN", "USER", "MADE", "EXPIRES");
            tokens.getTokensList()
                    .forEach(token -> table.add(
                            token.getName(),
                            token.getUser(),
                            Times.text(token.getCreateTime()),
                            Times.text(token.getExpireTime())));
            return show(tokens, () -> table.or("No tokens."));
        }
    }

    @Command(name = "revoke", description = "End a token, on every node at once.")
    static final class Revoke extends OfUser {
        @Parameters(paramLabel = "NAME")
        private String name = "";

        @Override
        int run(PawlClient client) {
            Token token = client.revokeToken(
                    RevokeTokenRequest.newBuilder().setUser(user).setName(name).build());
            return show(token, () -> "Revoked " + token.getName() + ".");
        }
    }
}
