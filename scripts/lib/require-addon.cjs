module.exports = require('../../src/util/lazy/addon').addon;
