// This library's version is pinned: from 1.6 on it needs Node-API 10, and crashes Node 20 as it
// loads.
export { tryLock, unlock } from 'fs-native-extensions';
