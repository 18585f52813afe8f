package dev.pawl.gateway;

import com.google.protobuf.Message;
import dev.pawl.v1.CreateTokenRequest;
import dev.pawl.v1.CreateUserRequest;
import dev.pawl.v1.DeleteUserRequest;
import dev.pawl.v1.ListAuditRequest;
import dev.pawl.v1.ListRejectsRequest;
import dev.pawl.v1.ListTokensRequest;
import dev.pawl.v1.PingResponse;
import dev.pawl.v1.ReadLogRequest;
import dev.pawl.v1.RevokeTokenRequest;
import dev.pawl.v1.SearchLogRequest;
import dev.pawl.v1.SetPasswordRequest;
import dev.pawl.v1.UpdateUserRequest;
import dev.pawl.wire.Caller;
import java.io.IOException;
import java.util.Optional;
import java.util.function.Supplier;

/** The RPCs that any node answers itself. */
record OwnCalls(Supplier<PingResponse> ping, RunFiles files, AccountCalls accounts, Audit audit) {
    /** Empty for a call that is the master's. */
    Optional<Message> answer(Principal principal, Caller caller, Rpc rpc, Message request) throws IOException {
        return Optional.ofNullable(
                switch (rpc.name()) {
                    case "Ping" -> ping.get();
                    case "ReadLog" -> files.readLog(caller, (ReadLogRequest) request);
                    case "SearchLog" -> files.searchLog(caller, (SearchLogRequest) request);
                    case "ListRejects" -> files.listRejects(caller, (ListRejectsRequest) request);
                    case "WhoAmI" -> principal.user();
                    case "ListUsers" -> accounts.listUsers();
                    case "CreateUser" -> accounts.createUser((CreateUserRequest) request);
                    case "UpdateUser" -> accounts.updateUser((UpdateUserRequest) request);
                    case "SetPassword" -> accounts.setPassword(principal, (SetPasswordRequest) request);
                    case "DeleteUser" -> accounts.deleteUser((DeleteUserRequest) request);
                    case "CreateToken" -> accounts.createToken(principal, (CreateTokenRequest) request);
                    case "ListTokens" -> accounts.listTokens(principal, (ListTokensRequest) request);
                    case "RevokeToken" -> accounts.revokeToken(principal, (RevokeTokenRequest) request);
                    case "ListAudit" -> audit.list(caller, (ListAuditRequest) request);
                    default -> null;
                });
    }
}
