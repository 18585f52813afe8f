// node provider.js PORT CALLBACK PRIVATE_JWK. Anybody may log in, and is in the group that their name starts with.
import { createServer } from 'node:http';
import Provider from 'oidc-provider';

const [port, callback, key] = process.argv.slice(2);
const provider = new Provider(`http://127.0.0.1:${port}`, {
  jwks: { keys: [JSON.parse(key)] },
  clients: [
    { client_id: 'monitor', client_secret: 'a secret+/', redirect_uris: [callback] },
    {
      client_id: 'etl-job',
      client_secret: 'job',
      grant_types: ['client_credentials'],
      redirect_uris: [],
      response_types: [],
    },
  ],
  pkce: { required: () => true },
  claims: { openid: ['sub'], profile: ['preferred_username', 'groups'] },
  findAccount: (_, id) => ({
    accountId: id,
    claims: () => ({ sub: id, preferred_username: id, groups: [id.split('-')[0]] }),
  }),
  extraTokenClaims: () => ({ groups: ['etl'] }),
  features: {
    devInteractions: { enabled: false },
    clientCredentials: { enabled: true },
    resourceIndicators: {
      getResourceServerInfo: (_, audience) => ({ audience, scope: 'api', accessTokenFormat: 'jwt' }),
    },
  },
});
const serve = provider.callback();

// The provider's own login page loads fonts from another host.
createServer(async (request, response) => {
  const url = new URL(request.url, provider.issuer);
  const accountId = url.searchParams.get('login');
  if (!url.pathname.startsWith('/interaction/')) {
    serve(request, response);
  } else if (accountId) {
    const grant = new provider.Grant({ accountId, clientId: 'monitor' });
    grant.addOIDCScope('openid profile');
    await provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  } else {
    response.writeHead(200, { 'Content-Type': 'text/html' }).end('<form><input name="login"></form>');
  }
}).listen(port, '127.0.0.1', () => console.log('listening'));
